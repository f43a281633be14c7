#include "frontends/xml.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_graph_text(tt_xml_read, data, size);
    return 0;
}
