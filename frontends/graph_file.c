/* Choosing a graph file's format. */
#include <string.h>

#include "base/arithmetic.h"
#include "base/file.h"
#include "base/words.h"
#include "frontends/dot.h"
#include "frontends/json.h"
#include "frontends/xml.h"

enum { LARGEST_FILE = 256 << 20 };

/* Byte-order marks and the zeros of UTF-16 are passed over, like spaces. */
static bool is_xml(const char *text, size_t size) {
    size_t at = 0;
    while (at < size && strchr(TT_SPACES "\xef\xbb\xbf\xfe\xff", text[at]))
        at++;
    return at < size && text[at] == '<';
}

static tt_status read_into(tt_graph *graph, const char *text, size_t size, const char *origin) {
    graph->origin = origin ? tt_arena_string(&graph->arena, origin) : NULL;
    if (origin && !graph->origin)
        return tt_no_memory();
    if (size > LARGEST_FILE)
        return tt_graph_blame(
            graph, NULL,
            tt_error(TT_INVALID, "the text has %zu bytes; the limit is %s", size, tt_bytes_label(LARGEST_FILE).text));
    return is_xml(text, size) ? tt_xml_read(text, size, graph) : tt_json_read(text, size, graph);
}

tt_status tt_graph_parse(const char *text, size_t size, const char *origin, tt_graph **graph) {
    tt_graph *made = NULL;
    TT_TRY(tt_graph_create(&made));
    tt_status status = read_into(made, text ? text : "", text ? size : 0, origin);
    if (status)
        tt_graph_free(made);
    else
        *graph = made;
    return status;
}

tt_status tt_graph_load(const char *path, tt_graph **graph) {
    tt_file file = {0};
    TT_TRY(tt_file_open(path, LARGEST_FILE, &file));
    tt_status status = tt_graph_parse(file.data, file.size, path, graph);
    tt_file_close(&file);
    return status;
}

tt_status tt_graph_save(const tt_graph *graph, const char *path) {
    static const struct {
        const char *extension;
        tt_status (*write)(const tt_graph *graph, tt_text *text);
    } formats[] = {{".json", tt_json_write}, {".xml", tt_xml_write}, {".dot", tt_dot_write}};
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < TT_COUNT(formats); i++) {
        if (!tt_same_word(extension, strlen(extension), formats[i].extension))
            continue;
        tt_text text = {0};
        tt_status status = formats[i].write(graph, &text);
        if (!status)
            status = tt_file_replace(path, &(tt_bytes){text.data, text.size}, 1);
        tt_text_free(&text);
        return status;
    }
    return tt_error(TT_INVALID, "%s: cannot tell the format; expected a name that ends with .json, .xml or .dot", path);
}
