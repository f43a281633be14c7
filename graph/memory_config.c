/* The printed form differs between versions of ttnn mostly in its punctuation, and in one the brackets do not balance.
 * So it is read as a row of words and numbers: a field's name, then its value. The profiler's CSV has ';' for ','. */
#include "graph/memory_config.h"

#include <string.h>

#include "base/arithmetic.h"
#include "base/suggest.h"
#include "base/words.h"
#include "graph/field.h"
#include "graph/spelling.h"

#define PUNCTUATION TT_SPACES "()[]{},;=\"'\\"
#define SHARD_SPEC "memory_config.shard_spec."

static tt_status set_text(tt_item *item, const char *path, const char *text) {
    return tt_item_set(item, path, &(tt_given){.kind = TT_GIVEN_TEXT, .text = text});
}

static tt_status refuse(tt_status status) {
    return tt_status_wrap(status, "memory_config");
}

const char *const tt_memory_config_presets[] = {"DRAM_MEMORY_CONFIG",
                                                "L1_MEMORY_CONFIG",
                                                "L1_HEIGHT_SHARDED_MEMORY_CONFIG",
                                                "L1_WIDTH_SHARDED_MEMORY_CONFIG",
                                                "L1_BLOCK_SHARDED_MEMORY_CONFIG",
                                                NULL};

static tt_status expand_preset(tt_item *item, const char *text) {
    static const tt_memory_layout layouts[] = {TT_INTERLEAVED, TT_INTERLEAVED, TT_HEIGHT_SHARDED, TT_WIDTH_SHARDED,
                                               TT_BLOCK_SHARDED};
    uint32_t index = 0;
    TT_TRY(refuse(tt_choose_word("preset", text, tt_memory_config_presets, &index)));
    TT_TRY(set_text(item, "memory_config.memory_layout", tt_memory_layout_choices[layouts[index]]));
    return set_text(item, "memory_config.buffer_type", index ? "L1" : "DRAM");
}

typedef struct reader {
    const char *rest;
    tt_label word; /* the current one; empty at the end */
    tt_item *item;
    bool skipping; /* an nd_shard_spec that only restates the shard_spec before it */
} reader;

/* A lone colon is punctuation, and so is a dash unless it is a sign. */
static bool is_gap(const char *at) {
    if (*at == ':')
        return at[1] != ':' && at[-1] != ':';
    if (*at == '-')
        return !tt_is_digit(at[1]) || tt_is_digit(at[-1]);
    return *at && strchr(PUNCTUATION, *at);
}

static void advance(reader *r) {
    while (is_gap(r->rest))
        r->rest++;
    const char *start = r->rest;
    while (*r->rest && !is_gap(r->rest))
        r->rest++;
    r->word = tt_label_of("%.*s", (int)(r->rest - start), start);
}

static bool is(const reader *r, const char *word) {
    return tt_find_word(r->word.text, (const char *const[]){word, NULL}) == 0;
}

static bool take(reader *r, const char *word) {
    bool found = is(r, word);
    if (found)
        advance(r);
    return found;
}

static bool take_nothing(reader *r) {
    return take(r, "nullopt") || take(r, "None") || take(r, "null");
}

static tt_status set_once(reader *r, const char *path, const char *text) {
    if (r->skipping && !strncmp(path, SHARD_SPEC, strlen(SHARD_SPEC)))
        return TT_OK;
    if (tt_item_get(r->item, path))
        return tt_error(TT_INVALID, "the key '%s' is given twice; expected it once", path);
    return set_text(r->item, path, text);
}

static tt_status read_word(reader *r, const char *path) {
    TT_TRY(set_once(r, path, r->word.text));
    advance(r);
    return TT_OK;
}

static tt_status find_field(const reader *r, uint32_t *index);

/* A shape, or a grid in any of its forms, which all give x0, y0, x1 and y1 in that order. */
static tt_status read_list(reader *r, const char *path) {
    static const char *const labels[] = {"x",         "y", "start", "end", "Shape", "CoreRange", "CoreRangeSet",
                                         "CoreCoord", NULL};
    tt_text list = {0};
    for (size_t count = 0;; advance(r)) {
        if (tt_is_digit(r->word.text[r->word.text[0] == '-']))
            tt_text_print(&list, "%s%s", count++ ? " " : "", r->word.text);
        else if (tt_find_word(r->word.text, labels) == TT_NONE || !strcmp(r->word.text, "shape") ||
                 (is(r, "y") && count % 2 == 0) || (is(r, "end") && count % 4 != 2))
            break;
    }
    /* A stray word is the cause of a list that is cut short, so it is named first. */
    tt_status status = r->word.text[0] ? find_field(r, &(uint32_t){0}) : TT_OK;
    if (!status)
        status = list.failed ? tt_no_memory() : set_once(r, path, list.data ? list.data : "");
    tt_text_free(&list);
    return status;
}

static tt_status read_spec(reader *r, const char *type) {
    if (!take_nothing(r)) {
        r->skipping = !strcmp(type, "NdShardSpec") && tt_item_get(r->item, SHARD_SPEC "grid");
        take(r, type);
    }
    return TT_OK;
}

static tt_status read_strategy(reader *r, const char *only) {
    if (!r->skipping && !is(r, only))
        return refuse(tt_error(TT_INVALID, "shard_distribution_strategy: found %s; only %s is supported",
                               tt_quoted(r->word.text, strlen(r->word.text)).text, only));
    advance(r);
    return TT_OK;
}

/* Shards with padding of their own (ShardMode::LOGICAL) do not exist here. */
static tt_status read_physical_shape(reader *r, const char *path) {
    if (take_nothing(r))
        return TT_OK;
    const tt_value *shape = tt_item_get(r->item, path);
    for (size_t i = 0; i < (shape ? shape->count : 1); i++)
        if (!shape || !take(r, tt_number_label((double)shape->list[i]).text))
            return refuse(tt_error(TT_INVALID,
                                   "physical_shard_shape: found %s; only the shard's own shape is supported",
                                   tt_quoted(r->word.text, strlen(r->word.text)).text));
    return TT_OK;
}

static tt_status read_unused(reader *r, const char *unused) {
    (void)unused;
    advance(r);
    return TT_OK;
}

static const struct {
    const char *name;
    tt_status (*read)(reader *r, const char *argument);
    const char *argument;
} fields[] = {
    {"memory_layout", read_word, "memory_config.memory_layout"},
    {"buffer_type", read_word, "memory_config.buffer_type"},
    {"shard_spec", read_spec, "ShardSpec"},
    {"nd_shard_spec", read_spec, "NdShardSpec"},
    {"grid", read_list, SHARD_SPEC "grid"},
    {"shape", read_list, SHARD_SPEC "shape"},
    {"shard_shape", read_list, SHARD_SPEC "shape"},
    {"orientation", read_word, SHARD_SPEC "orientation"},
    {"physical_shard_shape", read_physical_shape, SHARD_SPEC "shape"},
    {"shard_distribution_strategy", read_strategy, "ROUND_ROBIN_1D"},
    {"mode", read_unused, NULL},
    {"range_lockstep_allocation", read_unused, NULL},
    {"per_core_allocation", read_unused, NULL},
    {"halo", read_unused, NULL},
    {"created_with_nd_shard_spec", read_unused, NULL},
};

static tt_status find_field(const reader *r, uint32_t *index) {
    const char *names[TT_COUNT(fields)];
    for (*index = 0; *index < TT_COUNT(fields); ++*index) {
        names[*index] = fields[*index].name;
        if (is(r, names[*index]))
            return TT_OK;
    }
    return refuse(tt_status_wrap(tt_unknown_word("field", r->word.text, names, TT_COUNT(names)),
                                 "taken as the text that ttnn prints"));
}

static tt_status read_field(reader *r) {
    uint32_t index = 0;
    TT_TRY(find_field(r, &index));
    advance(r);
    return fields[index].read(r, fields[index].argument);
}

tt_status tt_memory_config_expand(tt_item *item, const char *text) {
    TT_TRY(refuse(tt_check_text(text)));
    const char *name = tt_unqualified(text), *open = strchr(name, '(');
    if (!open || !tt_same_word(name, (size_t)(open - name), "MemoryConfig"))
        return expand_preset(item, text);
    const char *close = strrchr(open, ')');
    if (!close || close[1 + strspn(close + 1, TT_SPACES)])
        return refuse(
            tt_error(TT_INVALID, "the text does not end with ')'; expected all of MemoryConfig(...), and no more"));
    reader r = {.rest = open, .item = item};
    advance(&r);
    do
        TT_TRY(read_field(&r));
    while (r.word.text[0]);
    return TT_OK;
}
