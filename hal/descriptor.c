/* Cluster descriptors, the YAML in which tt-umd records a system. Only what bears on a program is read: `arch`,
 * `harvesting` and `ethernet_connections`. */
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "base/file.h"
#include "base/words.h"
#include "hal/cabling.h"

enum { MOST_BYTES = 4 << 20, MOST_DEPTH = 16, MOST_ANCHORS = 1024 };

typedef struct reader {
    yaml_document_t document;
    tt_arena *arena;
    tt_machine machine;
} reader;

static tt_status at_mark(yaml_mark_t mark, tt_status status) {
    return tt_status_wrap(status, "line %zu", mark.line + 1);
}

static tt_status at(const yaml_node_t *node, tt_status status) {
    return at_mark(node->start_mark, status);
}

/* An empty string for a list or a map. */
static const char *text_of(const yaml_node_t *node) {
    return node->type == YAML_SCALAR_NODE ? (const char *)node->data.scalar.value : "";
}

static bool says(const yaml_node_t *node, const char *word) {
    return tt_same_word(text_of(node), strlen(text_of(node)), word);
}

static tt_status unexpected(const yaml_node_t *node, const char *expected) {
    if (node->type == YAML_SCALAR_NODE)
        return at(node, tt_error(TT_INVALID, "found %s, expected %s",
                                 tt_quoted(text_of(node), node->data.scalar.length).text, expected));
    return at(node, tt_error(TT_INVALID, "found a %s, expected %s", node->type == YAML_MAPPING_NODE ? "map" : "list",
                             expected));
}

static const yaml_node_t *node_of(reader *in, int index) {
    return yaml_document_get_node(&in->document, index);
}

#define EACH_PAIR(pair, map) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */                                          \
    for (const yaml_node_pair_t *pair = (map)->data.mapping.pairs.start; pair < (map)->data.mapping.pairs.top; pair++)

/* `*value` is NULL if the key is absent or has no value. */
static tt_status find(reader *in, const yaml_node_t *map, const char *key, const yaml_node_t **value) {
    *value = NULL;
    if (map->type != YAML_MAPPING_NODE)
        return unexpected(map, tt_label_of("a map with the key '%s'", key).text);
    bool seen = false;
    EACH_PAIR (pair, map) {
        const yaml_node_t *name = node_of(in, pair->key), *found = node_of(in, pair->value);
        if (!says(name, key))
            continue;
        if (seen)
            return at(name, tt_error(TT_INVALID, "the key '%s' is given twice", key));
        seen = true;
        if (found->type != YAML_SCALAR_NODE || !(says(found, "") || says(found, "~") || says(found, "null")))
            *value = found;
    }
    return TT_OK;
}

static tt_status read_number(const yaml_node_t *node, uint32_t *number) {
    const char *text = text_of(node);
    char *hex_end = NULL;
    const bool hex = *text == '0' && tt_lower(text[1]) == 'x';
    double value = hex ? (double)strtoull(text, &hex_end, 16) : 0;
    const char *end = hex ? hex_end : tt_read_number(text, &value);
    if (!end || *end || !(value >= 0 && value <= UINT32_MAX) || value != (uint32_t)value)
        return unexpected(node, "a whole number from 0 to 4294967295");
    *number = (uint32_t)value;
    return TT_OK;
}

static tt_status read_member(reader *in, const yaml_node_t *map, const char *key, bool required, uint32_t *number) {
    const yaml_node_t *value = NULL;
    TT_TRY(find(in, map, key, &value));
    if (value)
        return read_number(value, number);
    return required ? at(map, tt_error(TT_INVALID, "the key '%s' is missing", key)) : TT_OK;
}

/* The key of an entry in a map by chip id. */
static tt_status read_chip_id(reader *in, const yaml_node_t *key, bool *seen, uint32_t *chip) {
    TT_TRY(read_number(key, chip));
    if (*chip >= in->machine.chip_count)
        return unexpected(key, tt_label_of("a chip id from 0 to %u, as 'arch' lists %u chips",
                                           in->machine.chip_count - 1, in->machine.chip_count)
                                   .text);
    if (seen[*chip])
        return at(key, tt_error(TT_INVALID, "chip %u is given twice", *chip));
    seen[*chip] = true;
    return TT_OK;
}

static tt_status read_arch(const yaml_node_t *node, const tt_arch **arch) {
    bool wormhole = says(node, "wormhole") || says(node, "wormhole_b0");
    if (!wormhole && !says(node, "blackhole"))
        return unexpected(node, "the architecture wormhole_b0 or blackhole; no other is supported");
    const tt_arch *found = tt_arch_of(wormhole ? TT_WORMHOLE : TT_BLACKHOLE);
    if (*arch && *arch != found)
        return unexpected(node, tt_label_of("%s, as all chips must be alike", (*arch)->name).text);
    *arch = found;
    return TT_OK;
}

static tt_status read_chips(reader *in, const yaml_node_t *map) {
    size_t count =
        map->type == YAML_MAPPING_NODE ? (size_t)(map->data.mapping.pairs.top - map->data.mapping.pairs.start) : 0;
    if (!count || count > TT_MOST_CHIPS)
        return unexpected(map, tt_label_of("a map from 1 to %d chip ids to their architecture", TT_MOST_CHIPS).text);
    in->machine.chip_count = (uint32_t)count;
    TT_NEW(in->arena, in->machine.chips, count);
    bool seen[TT_MOST_CHIPS] = {0};
    EACH_PAIR (pair, map) {
        uint32_t chip = 0;
        TT_TRY(read_chip_id(in, node_of(in, pair->key), seen, &chip));
        TT_TRY(read_arch(node_of(in, pair->value), &in->machine.arch));
        TT_TRY(tt_chip_make(in->machine.arch, 0, 0, 0, &in->machine.chips[chip]));
    }
    return TT_OK;
}

static tt_status read_harvesting(reader *in, const yaml_node_t *map) {
    if (map->type != YAML_MAPPING_NODE)
        return unexpected(map, "a map from chip ids to harvesting masks");
    bool seen[TT_MOST_CHIPS] = {0};
    EACH_PAIR (pair, map) {
        const yaml_node_t *masks = node_of(in, pair->value);
        uint32_t chip = 0, workers = 0, dram = 0, ethernet = 0;
        TT_TRY(read_chip_id(in, node_of(in, pair->key), seen, &chip));
        TT_TRY(read_member(in, masks, "harvest_mask", true, &workers));
        TT_TRY(read_member(in, masks, "dram_harvesting_mask", false, &dram));
        TT_TRY(read_member(in, masks, "eth_harvesting_mask", false, &ethernet));
        TT_TRY(at(masks, tt_chip_make(in->machine.arch, workers, dram, ethernet, &in->machine.chips[chip])));
    }
    return TT_OK;
}

/* A third entry, which says whether the vendor's own routing uses the link, has no bearing here. */
static tt_status read_link(reader *in, const yaml_node_t *link) {
    if (link->type != YAML_SEQUENCE_NODE || link->data.sequence.items.top - link->data.sequence.items.start < 2)
        return unexpected(link, "two ends, such as [{chip: 0, chan: 8}, {chip: 1, chan: 0}]");
    uint32_t chips[2] = {0}, channels[2] = {0};
    for (int i = 0; i < 2; i++) {
        const yaml_node_t *end = node_of(in, link->data.sequence.items.start[i]);
        TT_TRY(read_member(in, end, "chip", true, &chips[i]));
        TT_TRY(read_member(in, end, "chan", true, &channels[i]));
    }
    if (chips[0] < in->machine.chip_count && channels[0] < TT_ETHERNET_CHANNELS) {
        const tt_link *known = &in->machine.chips[chips[0]].links[channels[0]];
        if (known->up && known->chip == chips[1] && known->channel == channels[1])
            return TT_OK; /* listed from both ends */
    }
    return at(link, tt_machine_connect(&in->machine, chips[0], channels[0], chips[1], channels[1]));
}

static tt_status read_links(reader *in, const yaml_node_t *list) {
    if (list->type != YAML_SEQUENCE_NODE)
        return unexpected(list, "a list of links");
    for (const yaml_node_item_t *item = list->data.sequence.items.start; item < list->data.sequence.items.top; item++)
        TT_TRY(read_link(in, node_of(in, *item)));
    return TT_OK;
}

static tt_status read_machine(reader *in) {
    static const struct {
        const char *key;
        tt_status (*read)(reader *in, const yaml_node_t *node);
    } sections[] = {{"arch", read_chips}, {"harvesting", read_harvesting}, {"ethernet_connections", read_links}};
    const yaml_node_t *root = yaml_document_get_root_node(&in->document);
    for (size_t i = 0; i < TT_COUNT(sections); i++) {
        const yaml_node_t *section = NULL;
        if (root)
            TT_TRY(find(in, root, sections[i].key, &section));
        if (section)
            TT_TRY(tt_status_wrap(sections[i].read(in, section), "%s", sections[i].key));
        else if (!in->machine.arch)
            return tt_error(TT_INVALID, "found no key 'arch'; expected a tt-umd cluster descriptor");
    }
    tt_machine_choose_mesh(&in->machine);
    return TT_OK;
}

static tt_status syntax_error(const yaml_parser_t *parser) {
    if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
        return tt_no_memory();
    tt_status status = tt_error(TT_INVALID, "not valid YAML: %s", parser->problem);
    return parser->error == YAML_READER_ERROR ? tt_status_wrap(status, "byte %zu", parser->problem_offset)
                                              : at_mark(parser->problem_mark, status);
}

static bool has_anchor(const yaml_event_t *event) {
    return (event->type == YAML_SCALAR_EVENT && event->data.scalar.anchor) ||
           (event->type == YAML_SEQUENCE_START_EVENT && event->data.sequence_start.anchor) ||
           (event->type == YAML_MAPPING_START_EVENT && event->data.mapping_start.anchor);
}

/* libyaml's time grows with the square of the depth, and of the number of anchors. */
static tt_status check_limits(yaml_parser_t *parser, reader *in) {
    (void)in;
    int depth = 0, anchors = 0;
    for (bool more = true; more;) {
        yaml_event_t event;
        if (!yaml_parser_parse(parser, &event))
            return syntax_error(parser);
        depth += event.type == YAML_SEQUENCE_START_EVENT || event.type == YAML_MAPPING_START_EVENT;
        depth -= event.type == YAML_SEQUENCE_END_EVENT || event.type == YAML_MAPPING_END_EVENT;
        anchors += has_anchor(&event);
        more = event.type != YAML_STREAM_END_EVENT;
        yaml_mark_t mark = event.start_mark;
        yaml_event_delete(&event);
        if (depth > MOST_DEPTH || anchors > MOST_ANCHORS)
            return at_mark(mark, tt_error(TT_INVALID, "past the limit of %d levels of nesting or %d anchors",
                                          MOST_DEPTH, MOST_ANCHORS));
    }
    return TT_OK;
}

static tt_status read_document(yaml_parser_t *parser, reader *in) {
    if (!yaml_parser_load(parser, &in->document))
        return syntax_error(parser);
    tt_status status = read_machine(in);
    yaml_document_delete(&in->document);
    return status;
}

static tt_status parse(const tt_file *file, tt_status (*pass)(yaml_parser_t *parser, reader *in), reader *in) {
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return tt_no_memory();
    yaml_parser_set_input_string(&parser, (const unsigned char *)file->data, file->size);
    tt_status status = pass(&parser, in);
    yaml_parser_delete(&parser);
    return status;
}

tt_status tt_descriptor_load(const char *path, tt_arena *arena, tt_machine *machine) {
    reader in = {.arena = arena, .machine.name = tt_arena_string(arena, path)};
    if (!in.machine.name)
        return tt_no_memory();
    tt_file file;
    TT_TRY(tt_file_open(path, MOST_BYTES, &file));
    tt_status status = parse(&file, check_limits, &in);
    if (!status)
        status = parse(&file, read_document, &in);
    tt_file_close(&file);
    if (!status)
        *machine = in.machine;
    return tt_status_wrap(status, "%s", path);
}
