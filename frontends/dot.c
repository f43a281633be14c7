/* Vertices are numbered, so that users' text stands only in labels. */
#include "frontends/dot.h"

#include "base/map.h"
#include "frontends/writing.h"

typedef struct writer {
    tt_text *text;
    tt_arena arena;
    tt_map vertices; /* by name */
    uint32_t count;
} writer;

/* Graphviz reads escapes and HTML entities in a label. */
static void write_label(tt_text *text, const char *label) {
    static const char *const escapes[] = {"\\n", "", "\\\"", "\\\\", "&amp;"};
    tt_put(text, "label=");
    tt_put_quoted(text, label, "\n\r\"\\&", escapes);
}

static void add_value(tt_text *label, const tt_value *value) {
    enum { LONGEST = 60 };
    const char *dot = strchr(value->path, '.');
    tt_text_print(label, "\n%s: ", dot ? dot + 1 : value->path);
    size_t end = label->size + LONGEST;
    tt_put_value(label, value);
    if (label->failed || label->size <= end)
        return;
    while ((label->data[end] & 0xc0) == 0x80)
        end--;
    label->size = end;
    tt_put(label, "...");
}

static tt_status write_vertex(writer *w, const tt_item *item, const char *style) {
    tt_text label = {0};
    tt_put(&label, item->name);
    if (item->op)
        tt_text_print(&label, "\n%s", item->op_name);
    TT_EACH (value, item->values)
        add_value(&label, value);
    const char *kept = NULL;
    TT_TRY(tt_text_keep(&label, &w->arena, &kept));
    uint32_t vertex = w->count++;
    tt_text_print(w->text, "  v%u [%s", vertex, style);
    write_label(w->text, kept);
    tt_put(w->text, "];\n");
    if (item->kind == TT_OUTPUT_ITEM)
        return TT_OK;
    return tt_map_intern(&w->vertices, &w->arena, item->name, strlen(item->name), &vertex);
}

/* A result NAME.K comes from the node NAME. A name that nothing has gets a dashed vertex. */
static tt_status write_edge(writer *w, const char *name, uint32_t to, tt_label position) {
    const char *dot = strrchr(name, '.'), *result = "";
    uint32_t from = tt_map_find(&w->vertices, name, strlen(name));
    if (from == TT_NONE && dot && dot[1] && !dot[1 + strspn(dot + 1, "0123456789")]) {
        from = tt_map_find(&w->vertices, name, (size_t)(dot - name));
        result = from == TT_NONE ? "" : dot;
    }
    if (from == TT_NONE) {
        from = w->count;
        TT_TRY(write_vertex(w, &(tt_item){.kind = TT_INPUT_ITEM, .name = name}, "style=dashed, "));
    }
    tt_text_print(w->text, "  v%u -> v%u", from, to);
    if (*result)
        tt_text_print(w->text, " [taillabel=\"%s\"]", result);
    if (*position.text)
        tt_text_print(w->text, " [label=\"%s\"]", position.text);
    tt_put(w->text, ";\n");
    return TT_OK;
}

static tt_status write_graph(writer *w, const tt_graph *graph) {
    tt_put(w->text, "digraph {\n  node [shape=box];\n");
    TT_EACH (item, graph->inputs)
        TT_TRY(write_vertex(w, *item, "style=rounded, "));
    uint32_t to = w->count;
    TT_EACH (item, graph->nodes)
        TT_TRY(write_vertex(w, *item, ""));
    TT_EACH (item, graph->outputs)
        TT_TRY(write_vertex(w, *item, "style=rounded, peripheries=2, "));
    TT_EACH (item, graph->nodes) {
        size_t count = (*item)->input_count;
        for (size_t i = 0; i < count; i++)
            TT_TRY(write_edge(w, (*item)->inputs[i], to, count > 1 ? tt_label_of("%zu", i) : (tt_label){0}));
        to++;
    }
    TT_EACH (item, graph->outputs)
        TT_TRY(write_edge(w, (*item)->name, to++, (tt_label){0}));
    tt_put(w->text, "}\n");
    return tt_written(w->text);
}

tt_status tt_dot_write(const tt_graph *graph, tt_text *text) {
    writer w = {.text = text};
    tt_status status = write_graph(&w, graph);
    tt_arena_release(&w.arena);
    return status;
}
