/* The keys of a graph file. The builder, both file formats and their schemas all go by these descriptions. */
#ifndef TT_GRAPH_KEYS_H
#define TT_GRAPH_KEYS_H

#include "base/text.h"

typedef enum tt_key_kind {
    TT_KEY_INTEGER,
    TT_KEY_NUMBER, /* any double, infinities and NaN included */
    TT_KEY_TRUTH,
    TT_KEY_TEXT,
    TT_KEY_CHOICE, /* one of `choices`, in any letter case and in ttnn's spellings */
    TT_KEY_LIST,   /* integers; with `group`, lists of that many integers each */
    TT_KEY_OBJECT, /* the keys in `members` */
    TT_KEY_IGNORED /* one of ttnn's tuning arguments: any plain value, kept but without effect */
} tt_key_kind;

/* Tables of keys end with an entry that has no name. */
typedef struct tt_key {
    const char *name;
    tt_key_kind kind;
    bool required;
    const char *alias; /* another name that ttnn has for it */
    const char *help;
    int64_t least, most;        /* the range of an integer, or of a list's; both 0 for that of int32 */
    uint32_t group;             /* of a list */
    uint32_t shortest, longest; /* of a list, counted in groups; longest 0 for no limit */
    bool nulls;                 /* a list may hold TT_NULL */
    const char *const *choices; /* ends with NULL */
    const int8_t *codes;        /* optional: ttnn's integer for each choice */
    const struct tt_key *members;
    tt_status (*expand)(tt_item *item, const char *text); /* optional: sets the members that a text stands for */
} tt_key;

/* The keys of one item or object: a table, and perhaps another that follows it. Either may be NULL. */
typedef struct tt_keys {
    const tt_key *first, *second;
} tt_keys;

/* Takes the first key off; NULL when none is left. */
static inline const tt_key *tt_keys_next(tt_keys *keys) {
    if (keys->first && keys->first->name)
        return keys->first++;
    return keys->second && keys->second->name ? keys->second++ : NULL;
}

static inline tt_keys tt_key_members(const tt_key *key) {
    return (tt_keys){key->members, NULL};
}

static inline int64_t tt_key_least(const tt_key *key) {
    return key->least || key->most ? key->least : INT32_MIN;
}

static inline int64_t tt_key_most(const tt_key *key) {
    return key->least || key->most ? key->most : INT32_MAX;
}

/* Appends what the key accepts, such as "a list of 2 integers from 1 to 32". */
void tt_key_describe(const tt_key *key, tt_text *text);

/* What every input, node and output and the graph itself take. An op adds its own. */
extern const tt_key tt_input_keys[], tt_node_keys[], tt_output_keys[], tt_settings_keys[];

/* The choices of "layout", "memory_config.memory_layout", ".buffer_type" and ".shard_spec.orientation", and of
 * "fabric.flow_control". Those of "dtype" are tt_dtype. */
typedef enum tt_layout_kind { TT_ROW_MAJOR_LAYOUT, TT_TILE_LAYOUT } tt_layout_kind;
typedef enum tt_memory_layout {
    TT_INTERLEAVED,
    TT_HEIGHT_SHARDED,
    TT_WIDTH_SHARDED,
    TT_BLOCK_SHARDED,
    TT_ND_SHARDED
} tt_memory_layout;
typedef enum tt_buffer_type { TT_DRAM, TT_L1 } tt_buffer_type;
typedef enum tt_orientation { TT_ROW_MAJOR, TT_COL_MAJOR } tt_orientation;
typedef enum tt_flow_control { TT_TRIMMED, TT_GRANULAR } tt_flow_control;

extern const char *const tt_dtype_choices[], *const tt_layout_choices[], *const tt_memory_layout_choices[];

/* Entries that several ops' tables share. */
#define TT_DTYPE_KEY                                                                                                   \
    {                                                                                                                  \
        .name = "dtype", .kind = TT_KEY_CHOICE, .choices = tt_dtype_choices, .alias = "output_dtype",                  \
        .help = "The result's element type"                                                                            \
    }
#define TT_CHIPS_KEY                                                                                                   \
    {                                                                                                                  \
        .name = "chips", .kind = TT_KEY_LIST, .most = INT32_MAX, .shortest = 1, .longest = 256,                        \
        .help = "These chips, as one row, in place of the graph's mesh"                                                \
    }
#define TT_TILE_KEYS                                                                                                   \
    {.name = "tile",                                                                                                   \
     .kind = TT_KEY_LIST,                                                                                              \
     .least = 1,                                                                                                       \
     .most = 32,                                                                                                       \
     .shortest = 2,                                                                                                    \
     .longest = 2,                                                                                                     \
     .help = "Height and width of a tile"},                                                                            \
        {.name = "transpose_tile", .kind = TT_KEY_TRUTH, .help = "Store each tile column by column"}, {                \
        .name = "pad_value", .kind = TT_KEY_NUMBER, .help = "What fills the tiles beyond the tensor's edge"            \
    }

#endif
