#include "graph/keys.h"

#include <inttypes.h>

#include "graph/memory_config.h"

const char *const tt_dtype_choices[] = {
    [TT_BFLOAT16] = "bfloat16",   [TT_FLOAT32] = "float32",     [TT_INT32] = "int32",
    [TT_UINT32] = "uint32",       [TT_UINT16] = "uint16",       [TT_UINT8] = "uint8",
    [TT_BFLOAT8_B] = "bfloat8_b", [TT_BFLOAT4_B] = "bfloat4_b", NULL};
const char *const tt_layout_choices[] = {"ROW_MAJOR", "TILE", NULL};
const char *const tt_memory_layout_choices[] = {"INTERLEAVED",   "HEIGHT_SHARDED", "WIDTH_SHARDED",
                                                "BLOCK_SHARDED", "ND_SHARDED",     NULL};

#define CHOICES(...) .kind = TT_KEY_CHOICE, .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define CODES(...) .codes = ((const int8_t[]){__VA_ARGS__})
#define GRID .kind = TT_KEY_LIST, .most = 255, .group = 4, .shortest = 1
#define SHAPE                                                                                                          \
    .kind = TT_KEY_LIST, .required = true, .least = 1, .most = INT32_MAX, .shortest = 1, .longest = TT_MAX_RANK
#define IGNORED(key)                                                                                                   \
    { .name = (key), .kind = TT_KEY_IGNORED, .help = "Accepted from ttnn, and ignored" }
#define DESCRIPTION_KEY                                                                                                \
    { .name = "description", .kind = TT_KEY_TEXT, .help = "A note for readers" }
#define CHIP_KEY                                                                                                       \
    { .name = "chip", .kind = TT_KEY_INTEGER, .most = INT32_MAX, .help = "The chip that holds the tensor" }
#define MEMORY_CONFIG                                                                                                  \
    .name = "memory_config", .kind = TT_KEY_OBJECT, .members = memory_config_keys, .expand = tt_memory_config_expand,  \
    .help = "Where on a chip the tensor lies"

static const tt_key shard_spec_keys[] = {
    {.name = "grid", GRID, .required = true, .help = "Inclusive ranges [x0, y0, x1, y1] of logical cores, in order"},
    {.name = "shape", SHAPE, .alias = "shard_shape", .help = "One shard, in elements"},
    {.name = "orientation",
     CHOICES("ROW_MAJOR", "COL_MAJOR"),
     CODES(0, 1),
     .help = "The order in which cores take shards"},
    {0},
};

static const tt_key memory_config_keys[] = {
    {.name = "memory_layout",
     .kind = TT_KEY_CHOICE,
     .choices = tt_memory_layout_choices,
     CODES(0, 2, 3, 4, 5),
     .help = "How the tensor is spread over banks"},
    {.name = "buffer_type", CHOICES("DRAM", "L1"), CODES(0, 1), .help = "The kind of memory"},
    {.name = "shard_spec",
     .kind = TT_KEY_OBJECT,
     .alias = "nd_shard_spec",
     .members = shard_spec_keys,
     .help = "The shards and their cores"},
    IGNORED("created_with_nd_shard_spec"),
    {0},
};

static const tt_key fabric_keys[] = {
    {.name = "flow_control", CHOICES("trimmed", "granular"), .help = "The routers' protocol for credits"},
    {.name = "slots", .kind = TT_KEY_INTEGER, .least = 1, .most = 32, .help = "Packets that a router's channel holds"},
    {.name = "max_payload",
     .kind = TT_KEY_INTEGER,
     .least = 16,
     .most = 16384,
     .help = "Bytes in the largest packet's payload"},
    {0},
};

static const tt_key mesh_dims_keys[] = {
    {.name = "dims",
     .kind = TT_KEY_LIST,
     .required = true,
     .least = -TT_MAX_RANK,
     .most = TT_MAX_RANK - 1,
     .shortest = 2,
     .longest = 2,
     .nulls = true,
     .help = "The dimension that goes over the mesh's rows, and the one over its columns; null for copies"},
    {0},
};

const tt_key tt_settings_keys[] = {
    {.name = "version", .kind = TT_KEY_INTEGER, .least = 1, .most = 1, .help = "The version of the file format"},
    DESCRIPTION_KEY,
    {.name = "machine", .kind = TT_KEY_TEXT, .help = "The machine to schedule for"},
    {.name = "mesh_shape",
     .kind = TT_KEY_LIST,
     .least = 1,
     .most = 256,
     .shortest = 2,
     .longest = 2,
     .help = "Rows and columns of chips; default: the machine's own"},
    {.name = "fabric", .kind = TT_KEY_OBJECT, .members = fabric_keys, .help = "The Ethernet routers' settings"},
    {0},
};

const tt_key tt_input_keys[] = {
    {.name = "shape", SHAPE, .help = "The logical shape"},
    {.name = "dtype", .kind = TT_KEY_CHOICE, .required = true, .choices = tt_dtype_choices, .help = "The element type"},
    {.name = "layout", .kind = TT_KEY_CHOICE, .choices = tt_layout_choices, .help = "Rows or tiles"},
    TT_TILE_KEYS,
    {.name = "file", .kind = TT_KEY_TEXT, .help = "Its values: .npy or .safetensors[:KEY], from the graph's folder"},
    CHIP_KEY,
    {.name = "mesh_mapper",
     .kind = TT_KEY_OBJECT,
     .members = mesh_dims_keys,
     .help = "Splits the tensor evenly over the mesh"},
    TT_CHIPS_KEY,
    {MEMORY_CONFIG},
    DESCRIPTION_KEY,
    {0},
};

const tt_key tt_node_keys[] = {
    CHIP_KEY,
    {MEMORY_CONFIG, .alias = "output_memory_config"},
    {.name = "sub_core_grids", GRID, .help = "Inclusive ranges [x0, y0, x1, y1] of the cores that may do the work"},
    DESCRIPTION_KEY,
    IGNORED("use_multicore"),
    IGNORED("use_pack_untilize"),
    IGNORED("queue_id"),
    IGNORED("chunks_per_sync"),
    IGNORED("num_workers_per_link"),
    IGNORED("num_buffers_per_channel"),
    IGNORED("multi_device_global_semaphore"),
    IGNORED("barrier_semaphore"),
    {0},
};

const tt_key tt_output_keys[] = {
    {.name = "mesh_composer",
     .kind = TT_KEY_OBJECT,
     .members = mesh_dims_keys,
     .help = "Joins a mesh tensor's pieces, in place of stacking them"},
    DESCRIPTION_KEY,
    {0},
};

static void describe_range(const tt_key *key, tt_text *text) {
    tt_text_print(text, " from %" PRId64 " to %" PRId64, tt_key_least(key), tt_key_most(key));
}

static void describe_list(const tt_key *key, tt_text *text) {
    tt_text_print(text, "a list of ");
    if (key->longest && key->longest != key->shortest)
        tt_text_print(text, "%u to %u ", key->shortest, key->longest);
    else if (key->shortest)
        tt_text_print(text, key->longest ? "%u " : "%u or more ", key->shortest);
    if (key->group)
        tt_text_print(text, "lists of %u ", key->group);
    tt_text_print(text, "integers");
    describe_range(key, text);
    tt_text_print(text, "%s", key->nulls ? ", or nulls" : "");
}

void tt_key_describe(const tt_key *key, tt_text *text) {
    switch (key->kind) {
    case TT_KEY_INTEGER:
        if (key->least && key->least == key->most) {
            tt_text_print(text, "%" PRId64, key->least);
        } else {
            tt_text_print(text, "an integer");
            describe_range(key, text);
        }
        break;
    case TT_KEY_NUMBER:
        tt_text_print(text, "a number, such as 1.5, -inf or nan");
        break;
    case TT_KEY_TRUTH:
        tt_text_print(text, "true or false");
        break;
    case TT_KEY_TEXT:
        tt_text_print(text, "text");
        break;
    case TT_KEY_CHOICE:
        for (size_t i = 0; key->choices[i]; i++)
            tt_text_print(text, "%s%s", i ? ", " : "one of ", key->choices[i]);
        break;
    case TT_KEY_LIST:
        describe_list(key, text);
        break;
    case TT_KEY_OBJECT:
        for (size_t i = 0; key->members[i].name; i++)
            tt_text_print(text, "%s%s", i ? ", " : "an object with the keys ", key->members[i].name);
        tt_text_print(text, "%s", key->expand ? "; or a preset's name, or the text that ttnn prints" : "");
        break;
    case TT_KEY_IGNORED:
        tt_text_print(text, "text, a number, true, false or a list of integers");
        break;
    }
}
