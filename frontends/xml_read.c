/* libxml2's SAX events build a small tree for one child of <graph> at a time, which then goes to the builder. */
#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <libxml/parserInternals.h>
#include <pthread.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/suggest.h"
#include "base/words.h"
#include "frontends/xml.h"
#include "graph/field.h"

enum { DEEPEST = 32, MOST_QUOTES = 20000, MOST_NAMES = 20000 };

typedef struct attribute {
    const char *name;
    char *value;
} attribute;

typedef struct element {
    const char *name;
    int line;
    TT_VECTOR(attribute) attributes;
    TT_VECTOR(struct element *) children;
} element;

typedef struct reader {
    tt_graph *graph;
    xmlParserCtxt *parser;
    const char *rest; /* of the text */
    size_t left;
    tt_status status; /* the first failure */
    tt_arena scratch;
    element *open[DEEPEST];
    size_t depth, elements;
} reader;

/* ---- From elements to items ---- */

static tt_label place_of(int line) {
    return tt_label_of("line %d", line);
}

static tt_status blame(const tt_item *item, int line, tt_status status) {
    return status ? tt_item_blame_at(item, place_of(line).text, status) : TT_OK;
}

/* Removes the attribute, and returns its value or NULL. */
static char *take(element *e, const char *name) {
    TT_EACH (a, e->attributes) {
        if (a->name && !strcmp(a->name, name)) {
            a->name = NULL;
            return a->value;
        }
    }
    return NULL;
}

static tt_status read_attribute(const tt_field *parent, const attribute *a) {
    tt_field field = {0};
    TT_TRY(tt_field_find_unset(parent, a->name, &field));
    return tt_field_set(&field, &(tt_given){.kind = TT_GIVEN_TEXT, .text = a->value});
}

static tt_status read_members(const tt_field *parent, const element *e);

static tt_status read_object(const tt_field *parent, const element *e) {
    tt_field field = {0};
    TT_TRY(blame(parent->item, e->line, tt_field_find_unset(parent, e->name, &field)));
    if (!field.key->members)
        return blame(
            parent->item, e->line,
            tt_error(TT_INVALID, "found the element <%s>; expected an attribute, %s=\"...\"", e->name, e->name));
    return read_members(&field, e);
}

static tt_status read_members(const tt_field *parent, const element *e) {
    TT_EACH (a, e->attributes)
        if (a->name)
            TT_TRY(blame(parent->item, e->line, read_attribute(parent, a)));
    TT_EACH (child, e->children)
        if (*child)
            TT_TRY(read_object(parent, *child));
    return TT_OK;
}

/* From the attribute `inputs` or from <input name="..."/> children, which it removes. */
static tt_status read_inputs(reader *r, element *node, tt_heading *heading) {
    TT_VECTOR(const char *) names = {0};
    char *listed = take(node, "inputs"), *rest = NULL;
    for (char *name = listed ? strtok_r(listed, TT_SPACES, &rest) : NULL; name; name = strtok_r(NULL, TT_SPACES, &rest))
        TT_PUSH(&r->scratch, names, name);
    TT_EACH (child, node->children) {
        if (strcmp((*child)->name, "input") != 0)
            continue;
        const char *name = take(*child, "name");
        if (listed || !name || (*child)->attributes.count != 1 || (*child)->children.count)
            return tt_error(TT_INVALID,
                            "expected either the attribute 'inputs', or <input> elements with a name and nothing else");
        TT_PUSH(&r->scratch, names, name);
        *child = NULL;
    }
    heading->inputs = names.items;
    heading->input_count = names.count;
    return TT_OK;
}

static tt_status read_item(reader *r, element *e, tt_item_kind kind) {
    tt_label place = place_of(e->line);
    tt_heading heading = {.kind = kind, .name = take(e, "name"), .place = place.text};
    if (kind == TT_NODE_ITEM && heading.name) {
        heading.op = take(e, "op");
        tt_status status = read_inputs(r, e, &heading);
        if (status)
            return tt_graph_blame(
                r->graph, place.text,
                tt_status_wrap(status, "node %s", tt_quoted(heading.name, strlen(heading.name)).text));
    }
    tt_field field = {0};
    TT_TRY(tt_graph_add(r->graph, &heading, &field.item));
    TT_TRY(read_members(&field, e));
    return tt_item_check_complete(field.item);
}

static tt_status read_child_of_graph(reader *r, element *e) {
    const char *names[TT_MOST_KEYS] = {"input", "node", "output"};
    static const tt_item_kind kinds[] = {TT_INPUT_ITEM, TT_NODE_ITEM, TT_OUTPUT_ITEM};
    size_t count = 0;
    for (; count < TT_COUNT(kinds); count++)
        if (!strcmp(e->name, names[count]))
            return read_item(r, e, kinds[count]);
    for (const tt_key *key = tt_settings_keys; key->name; key++) {
        if (!strcmp(e->name, key->name))
            return read_object(&(tt_field){.item = &r->graph->settings}, e);
        if (key->members)
            names[count++] = key->name;
    }
    return blame(&r->graph->settings, e->line, tt_unknown_word("element", e->name, names, count));
}

/* ---- From events to elements ---- */

static void stop_if(reader *r, tt_status status) {
    if (r->status) {
        tt_status_free(status);
    } else if (status) {
        r->status = status;
        xmlStopParser(r->parser);
    }
}

static tt_status here(reader *r, tt_status status) {
    return blame(&r->graph->settings, xmlSAX2GetLineNumber(r->parser), status);
}

/* The parser is at the tag's end, and a tag holds no other '<' than its first. */
static int first_line_of_tag(xmlParserCtxt *parser) {
    int line = xmlSAX2GetLineNumber(parser);
    for (const xmlChar *at = parser->input->cur; at > parser->input->base && *--at != '<';)
        line -= *at == '\n';
    return line;
}

static tt_status add_attribute(reader *r, element *e, const xmlChar *const *parts) {
    enum { NAME, PREFIX, URI, VALUE, END };
    if (xmlStrEqual(parts[URI], BAD_CAST "http://www.w3.org/2001/XMLSchema-instance"))
        return TT_OK;
    attribute a = {.name = (const char *)parts[NAME]};
    size_t size = (size_t)(parts[END] - parts[VALUE]);
    TT_NEW(&r->scratch, a.value, size + 1);
    memcpy(a.value, parts[VALUE], size);
    TT_PUSH(&r->scratch, e->attributes, a);
    return TT_OK;
}

static tt_status open_element(reader *r, const char *name, int attribute_count, const xmlChar **attributes) {
    if (r->depth == DEEPEST || ++r->elements > TT_MOST_ITEMS + DEEPEST)
        return here(r, tt_error(TT_INVALID, "too many elements in one; the limits are %d deep and %d in all", DEEPEST,
                                TT_MOST_ITEMS));
    element *e = NULL;
    TT_NEW(&r->scratch, e, 1);
    *e = (element){.name = name, .line = first_line_of_tag(r->parser)};
    for (ptrdiff_t i = 0; i < attribute_count; i++)
        TT_TRY(add_attribute(r, e, attributes + 5 * i));
    if (r->depth > 1)
        TT_PUSH(&r->scratch, r->open[r->depth - 1]->children, e);
    r->open[r->depth++] = e;
    if (r->depth > 1)
        return TT_OK;
    if (strcmp(name, "graph") != 0)
        return here(r,
                    tt_error(TT_INVALID, "found the element %s; expected <graph>", tt_quoted(name, strlen(name)).text));
    return read_members(&(tt_field){.item = &r->graph->settings}, e);
}

static void on_start(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri, int namespace_count,
                     const xmlChar **namespaces, int attribute_count, int defaulted, const xmlChar **attributes) {
    (void)prefix, (void)uri, (void)namespace_count, (void)namespaces, (void)defaulted;
    reader *r = context;
    if (!r->status)
        stop_if(r, open_element(r, (const char *)name, attribute_count, attributes));
}

static void on_end(void *context, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri) {
    (void)name, (void)prefix, (void)uri;
    reader *r = context;
    if (r->status || --r->depth != 1)
        return;
    stop_if(r, read_child_of_graph(r, r->open[1]));
    tt_arena_release(&r->scratch);
    r->elements = 0;
}

static void on_text(void *context, const xmlChar *bytes, int size) {
    const char *text = (const char *)bytes, *end = text + size;
    while (text < end && strchr(TT_SPACES, *text))
        text++;
    if (text < end)
        stop_if(context, here(context, tt_error(TT_INVALID,
                                                "found the text %s; expected elements, with their values in attributes",
                                                tt_quoted(text, (size_t)(end - text)).text)));
}

static void on_doctype(void *context, const xmlChar *name, const xmlChar *public_id, const xmlChar *system_id) {
    (void)name, (void)public_id, (void)system_id;
    stop_if(context,
            here(context, tt_error(TT_INVALID, "found a DOCTYPE; expected none, as entities are not expanded")));
}

#if LIBXML_VERSION >= 21200
typedef const xmlError parser_error;
#else
typedef xmlError parser_error;
#endif

static void on_error(void *context, parser_error *error) {
    reader *r = context;
    if (r->status || error->level < XML_ERR_ERROR)
        return;
    if (error->code == XML_ERR_NO_MEMORY || !error->message) {
        r->status = tt_no_memory();
        return;
    }
    tt_label place = tt_label_of("line %d, column %d", error->line, error->int2);
    tt_status status =
        tt_error(TT_INVALID, "not well-formed XML: %.*s", (int)strcspn(error->message, "\n"), error->message);
    r->status = tt_graph_blame(r->graph, error->line ? place.text : NULL, status);
}

/* libxml2 takes quadratic time over one tag's attributes, before any handler could refuse them. */
static tt_status check_tags(const char *text, size_t size, const tt_graph *graph) {
    int line = 1;
    for (size_t i = 0, quotes = 0; i < size; i++) {
        line += text[i] == '\n';
        quotes = text[i] == '<' ? 0 : quotes + (text[i] == '"' || text[i] == '\'');
        if (quotes > MOST_QUOTES)
            return blame(&graph->settings, line,
                         tt_error(TT_INVALID, "found more than %d quotes in one tag; expected far fewer attributes",
                                  MOST_QUOTES));
    }
    return TT_OK;
}

/* Ends the text at the first failure, as libxml2 would go on past it. Its table of names slows down as it fills. */
static int feed(void *context, char *buffer, int room) {
    reader *r = context;
    if (!r->status && xmlDictSize(r->parser->dict) > MOST_NAMES)
        r->status = here(
            r, tt_error(TT_INVALID, "found more than %d different XML names; expected a graph's keys", MOST_NAMES));
    size_t size = r->status ? 0 : tt_min(r->left, (size_t)room);
    memcpy(buffer, r->rest, size);
    r->rest += size;
    r->left -= size;
    return (int)size;
}

static void parse(reader *r) {
    r->parser = xmlNewParserCtxt();
    if (!r->parser) {
        r->status = r->status ? r->status : tt_no_memory();
        return;
    }
    *r->parser->sax = (xmlSAXHandler){.initialized = XML_SAX2_MAGIC,
                                      .startElementNs = on_start,
                                      .endElementNs = on_end,
                                      .characters = on_text,
                                      .cdataBlock = on_text,
                                      .internalSubset = on_doctype,
                                      .serror = on_error};
    r->parser->userData = r;
    /* NOENT only decodes &amp; here: no handler declares or loads an entity, and a DOCTYPE stops the parser. */
    xmlFreeDoc(xmlCtxtReadIO(r->parser, feed, NULL, r, NULL, NULL, XML_PARSE_NONET | XML_PARSE_NOENT | XML_PARSE_HUGE));
    if (!r->parser->wellFormed && !r->status)
        r->status = here(r, tt_error(TT_INVALID, "not well-formed XML"));
    xmlFreeParserCtxt(r->parser);
}

tt_status tt_xml_read(const char *text, size_t size, tt_graph *graph) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, xmlInitParser);
    TT_TRY(check_tags(text, size, graph));
    reader r = {.graph = graph, .rest = text, .left = size};
    /* Errors of encoding and memory go to the thread's handler, which by default prints them. */
    xmlStructuredErrorFunc handler = xmlStructuredError;
    void *handler_context = xmlStructuredErrorContext;
    xmlSetStructuredErrorFunc(&r, on_error);
    parse(&r);
    xmlSetStructuredErrorFunc(handler_context, handler);
    xmlResetLastError();
    tt_arena_release(&r.scratch);
    return r.status;
}
