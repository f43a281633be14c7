#include <cJSON.h>
#include <criterion/criterion.h>
#include <libxml/parser.h>
#include <libxml/xmlschemas.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/file.h"
#include "frontends/schema.h"
#include "frontends/xml.h"
#include "tests/support/graph_text.h"

static void expect_current(const char *path, tt_text *text) {
    if (getenv("TT_GRAPH_UPDATE"))
        cr_assert_null(tt_file_replace(path, &(tt_bytes){text->data, text->size}, 1));
    tt_file file = {0};
    cr_assert_null(tt_file_open(path, 1 << 24, &file), "cannot read %s", path);
    cr_expect(file.size == text->size && !memcmp(file.data, text->data, file.size),
              "%s is stale; run this test with TT_GRAPH_UPDATE=1 to rewrite it", path);
    tt_file_close(&file);
    tt_text_free(text);
}

Test(schema, published_files_are_current) {
    tt_text text = {0};
    cr_assert_null(tt_schema_write(true, &text));
    expect_current(TT_SOURCE_DIR "/schemas/graph.xsd", &text);
    cr_assert_null(tt_schema_write(false, &text));
    cJSON *json = cJSON_ParseWithOpts(text.data, NULL, true);
    cr_expect_not_null(json, "the JSON Schema is not JSON");
    cJSON_Delete(json);
    expect_current(TT_SOURCE_DIR "/schemas/graph.schema.json", &text);
    cr_assert_null(tt_reference_write(&text));
    expect_current(TT_SOURCE_DIR "/docs/graph-reference.md", &text);
}

static void keep_quiet(void *context, const char *format, ...) {
    (void)context, (void)format;
}

static bool is_valid(xmlSchema *schema, const char *xml) {
    xmlDoc *document = xmlReadMemory(xml, (int)strlen(xml), NULL, NULL, XML_PARSE_NONET);
    cr_assert_not_null(document);
    xmlSchemaValidCtxt *validator = xmlSchemaNewValidCtxt(schema);
    xmlSchemaSetValidErrors(validator, keep_quiet, keep_quiet, NULL);
    bool valid = xmlSchemaValidateDoc(validator, document) == 0;
    xmlSchemaFreeValidCtxt(validator);
    xmlFreeDoc(document);
    return valid;
}

Test(schema, the_xsd_tells_good_from_bad) {
    static const struct {
        const char *child;
        bool valid;
    } rows[] = {
        {"<input name='a' shape='2 3' dtype='ttnn.BFloat16' layout='TILE_LAYOUT' memory_config='L1_MEMORY_CONFIG'/>",
         true},
        {"<input name='a' shape='2 3'/>", false},
        {"<input name='a' shape='2 0' dtype='int32'/>", false},
        {"<input name='a' shape='2' dtype='int33'/>", false},
        {"<node name='n' op='ttnn.concat' inputs='a b' dim='-1'/>", true},
        {"<node name='n' op='concat' inputs='a b' dmi='-1'/>", false},
        {"<node name='n' op='join' inputs='a b'/>", false},
        {"<fabric slots='33'/>", false},
    };
    tt_text xsd = {0};
    cr_assert_null(tt_schema_write(true, &xsd));
    xmlSchemaParserCtxt *parser = xmlSchemaNewMemParserCtxt(xsd.data, (int)xsd.size);
    xmlSchema *schema = xmlSchemaParse(parser);
    cr_assert_not_null(schema);
    char *converted = graph_converted(awkward_graph, tt_xml_write);
    cr_expect(is_valid(schema, converted), "%s", converted);
    for (size_t i = 0; i < TT_COUNT(rows); i++)
        cr_expect_eq(is_valid(schema, tt_label_of("<graph>%s</graph>", rows[i].child).text), rows[i].valid, "%s",
                     rows[i].child);
    free(converted);
    xmlSchemaFree(schema);
    xmlSchemaFreeParserCtxt(parser);
    tt_text_free(&xsd);
}
