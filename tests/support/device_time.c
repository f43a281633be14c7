#include "tests/support/device_time.h"

#include "hal/timing/timing.h"
#include "tests/support/rig.h"

enum { SIZES = 7, TRANSFERS = 256 };

static const uint32_t sizes[SIZES] = {64, 256, 512, 1024, 2048, 4096, 8192};

/* Of a read, then of a write. */
static const struct vendor {
    const char *machine;
    uint32_t issue[2]; /* of the vendor's plain calls, which its benchmarks use */
    double off_axis[2], in_column[2], dram;
    double rates[2][SIZES];
} vendors[] = {
    {"n150",
     {25, 22},
     {293, 293},
     {205, 210},
     397,
     {{2.5, 9.8, 19.6, 26.8, 27.9, 28.3, 28.5}, {2.8, 11.1, 22.1, 29.2, 30.2, 30.8, 30.9}}},
    {"p150",
     {35, 23},
     {373, 358},
     {226, 208},
     481,
     {{1.8, 7.1, 14.1, 28.2, 56.3, 59.5, 60.8}, {2.6, 10.5, 21.0, 42.0, 57.8, 60.5, 61.4}}},
};

/* From the first request of core (0, 0) to the last answer. */
static tt_status time_transfers(const struct vendor *vendor, tt_step_kind kind, uint32_t node, uint32_t bytes,
                                uint32_t count, double *cycles) {
    rig it;
    rig_open(&it, vendor->machine, "emulator");
    const tt_end near = rig_near(rig_add_buffer(&it, 0, 0, 1, bytes), 0);
    const tt_end far = rig_far(rig_add_buffer(&it, 0, node, 1, bytes), 0, bytes);
    const tt_step step = {kind, .from_type = TT_UINT8, .to_type = TT_UINT8, .size = bytes};
    rig_move(&it, rig_add_lane(&it, 0, 0, 0),
             (tt_move_draft){.from = kind == TT_READ ? far : near,
                             .to = kind == TT_READ ? near : far,
                             .steps = {rig_step(&step, (const tt_loop[]){{count}, {0}})}});
    tt_status status = it.failure;
    it.failure = TT_OK;
    if (!status) {
        tt_costs costs = *tt_costs_of(it.program->machine.arch);
        costs.launch = costs.command = costs.brief = costs.step = costs.row = 0;
        costs.read = costs.write = costs.alone = vendor->issue[kind];
        tt_timing timing;
        status = tt_time_program(it.program, &costs, TT_ONLY_TIMES, &it.program->arena, &timing);
        *cycles = (double)timing.cycles;
    }
    rig_close(&it);
    return status;
}

static tt_status predict_kind(const struct vendor *vendor, tt_step_kind kind, tt_arena *arena,
                              published_figures *figures) {
    const struct {
        const char *name;
        uint32_t node;
        double cycles;
    } places[] = {{"off axis", tt_worker_node(1, 1), vendor->off_axis[kind]},
                  {"in a column", tt_worker_node(0, 1), vendor->in_column[kind]},
                  {"of DRAM", tt_dram_node(0, 0), vendor->dram}};
    const char *verb = kind == TT_READ ? "read" : "write";
    double cycles = 0;
    for (size_t i = 0; i < TT_COUNT(places) - (kind != TT_READ); i++) {
        TT_TRY(time_transfers(vendor, kind, places[i].node, sizes[0], 1, &cycles));
        TT_PUSH(arena, *figures,
                (published){tt_label_of("%s, one %s %s, cycles", vendor->machine, verb, places[i].name),
                            places[i].cycles, cycles});
    }
    for (size_t i = 0; i < SIZES; i++) {
        TT_TRY(time_transfers(vendor, kind, places[0].node, sizes[i], TRANSFERS, &cycles));
        TT_PUSH(arena, *figures,
                (published){tt_label_of("%s, %ss of %u B, B/cycle", vendor->machine, verb, sizes[i]),
                            vendor->rates[kind][i], sizes[i] * TRANSFERS / cycles});
    }
    return TT_OK;
}

tt_status predict_microbenchmarks(tt_arena *arena, published_figures *figures) {
    for (const struct vendor *vendor = vendors; vendor < vendors + TT_COUNT(vendors); vendor++) {
        TT_TRY(predict_kind(vendor, TT_READ, arena, figures));
        TT_TRY(predict_kind(vendor, TT_WRITE, arena, figures));
    }
    return TT_OK;
}

tt_status predict_graph(const char *text, size_t size, bool no_fuse, uint64_t *cycles, uint64_t *bound) {
    tt_graph *graph = NULL;
    tt_program *program = NULL;
    tt_estimate *estimate = NULL;
    tt_status status = tt_graph_parse(text, size, "graph", &graph);
    if (!status)
        status = tt_compile(graph, &(tt_compile_options){.no_fuse = no_fuse}, &program);
    if (!status)
        status = tt_program_estimate(program, NULL, &estimate);
    if (!status) {
        *cycles = tt_estimate_prediction(estimate)->cycles;
        *bound = tt_estimate_prediction(estimate)->bound_cycles;
    }
    tt_estimate_free(estimate);
    tt_program_free(program);
    tt_graph_free(graph);
    return status;
}

#define CHAIN(shape, layout, ...)                                                                                      \
    "{\"version\": 1, \"inputs\": [{\"name\": \"x\", \"shape\": " shape                                                \
    ", \"dtype\": \"bfloat16\", \"layout\": \"" layout "\"}], \"nodes\": [" __VA_ARGS__ "], \"outputs\": [\"y\"]}"
#define NODE(name, op, inputs, keys) "{\"name\": \"" name "\", \"op\": \"" op "\", \"inputs\": " inputs keys "}"

// clang-format off
const struct chain chains[] = {
    {"untilize, concat, slice", 2, CHAIN("[1024, 1024]", "TILE",
        NODE("a", "untilize", "[\"x\"]", "") ", "
        NODE("b", "concat", "[\"a\", \"a\"]", ", \"dim\": 0") ", "
        NODE("y", "slice", "[\"b\"]", ", \"slice_start\": [512, 0], \"slice_end\": [1536, 1024]"))},
    {"reshape, permute, reshape, tilize", 1.9, CHAIN("[1024, 1024]", "ROW_MAJOR",
        NODE("a", "reshape", "[\"x\"]", ", \"shape\": [32, 32, 1024]") ", "
        NODE("b", "permute", "[\"a\"]", ", \"dims\": [1, 0, 2]") ", "
        NODE("c", "reshape", "[\"b\"]", ", \"shape\": [1024, 1024]") ", "
        NODE("y", "tilize", "[\"c\"]", ""))},
    /* All tiles come from two rows of cores, and would crowd the coprocessor's one NoC. */
    {"slice, repeat, untilize", 2, CHAIN("[2048, 1024]", "TILE",
        NODE("a", "slice", "[\"x\"]", ", \"slice_start\": [0, 0], \"slice_end\": [512, 1024]") ", "
        NODE("b", "repeat", "[\"a\"]", ", \"repeat_dims\": [2, 1]") ", "
        NODE("y", "untilize", "[\"b\"]", ""))},
    {NULL},
};
// clang-format on
