/* The firmware's costs in instructions, and the emulator beside ttsim in wall time. */
#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cJSON.h>

#include "base/file.h"
#include "hal/ttsim/ttsim.h"
#include "kernels/walk.h"
#include "tests/bench/one_op.h"
#include "tests/support/loaded.h"
#include "tests/support/stepper.h"

static const char *const machines[TT_ARCHS] = {"n150", "p150"};

static void run_loaded(void *context) {
    const loaded *it = context;
    bench_check(it->backend->run(it->device));
}

/* Of all the lanes together, on ttsim. */
static double count_instructions(const tt_program *program) {
    lane_clocks clocks;
    bench_check(count_lane_clocks(program, &clocks));
    return clocks.sum;
}

static bool is_installed(const char *name) {
    tt_arena arena = {0};
    tt_machine machine;
    const char *path;
    bench_check(tt_machine_find(name, &arena, &machine));
    tt_status status = tt_ttsim_library(&machine, &arena, &path);
    const bool installed = !status;
    if (!installed)
        printf("skipped: %s\n", tt_status_message(status));
    tt_status_free(status);
    tt_arena_release(&arena);
    return installed;
}

/* ---- Untilize ---- */

static void print_pack_untilize(tt_arch_id arch, uint8_t block_ct, uint32_t full_ct) {
    const tile_grid grid = {TT_BFLOAT16, TT_BFLOAT16, {TT_FACES, TT_ROWS, 32, 32, 32, 32, 1, block_ct}, 4, full_ct};
    printf("%-10s block %u of %-4u", tt_arch_of(arch)->name, block_ct, full_ct);
    for (stepped_core core = 0; core < STEPPED_CORES; core++) {
        const tile_costs costs = step_tiles(arch, core, grid);
        printf(" %7.1f /%5.1f", costs.riscv, costs.tensix);
        if (core == PACK_CORE)
            printf(" %14.1f\n", costs.cycles);
    }
}

/* One write for each row of each face, in a row of tiles. */
static double count_noc_untilize(const char *machine, uint32_t tiles) {
    enum { FACE_ROW = 32, FACE = 16 * FACE_ROW, TILE = 4 * FACE };
    const uint32_t pitch = 2 * FACE_ROW * tiles;
    const tt_loop loops[5] = {{16, {0, FACE_ROW}, {0, pitch}},
                              {tiles, {0, TILE}, {0, 2 * FACE_ROW}},
                              {2, {0, FACE}, {0, FACE_ROW}},
                              {2, {0, 2 * FACE}, {0, 16 * pitch}}};
    rig it;
    rig_open(&it, machine, tt_ttsim_backend.name);
    const rig_buffer *from = rig_add_buffer(&it, 0, 0, 1, tiles * TILE),
                     *to = rig_add_buffer(&it, 0, 0, 1, tiles * TILE);
    rig_move(&it, rig_add_lane(&it, 0, 0, 0),
             (tt_move_draft){.from = rig_near(from, 0),
                             .to = rig_far(to, 0, to->bytes),
                             .steps = {rig_step(&(tt_step){.kind = TT_WRITE, .size = FACE_ROW}, loops)}});
    bench_check(it.failure);
    const double instructions = count_instructions(it.program);
    rig_close(&it);
    return instructions;
}

static void bench_pack_untilize(void) {
    printf("Pack untilize, for a bfloat16 tile: RISC-V / Tensix instructions, counted by stepping the firmware\n");
    printf("%-26s %14s %14s %14s %14s\n", "", "unpack", "math", "pack", "packer cycles");
    for (tt_arch_id arch = 0; arch < TT_ARCHS; arch++) {
        print_pack_untilize(arch, 8, 8);
        print_pack_untilize(arch, 8, 16);
        print_pack_untilize(arch, 1, 8);
    }
    printf(
        "The cycles are predicted from documented rates. Tenstorrent measured 57 on Wormhole and 82 on Blackhole.\n");
}

static void bench_noc_untilize(void) {
    enum { TILES = 8 };
    printf("\nUntilize by 64 NoC writes, for a tile: instructions, counted on ttsim\n");
    for (tt_arch_id arch = 0; arch < TT_ARCHS; arch++)
        printf("%-10s %7.1f\n", tt_arch_of(arch)->name,
               (count_noc_untilize(machines[arch], 2 * TILES) - count_noc_untilize(machines[arch], TILES)) / TILES);
}

/* ---- Concat ---- */

/* Each of a sharded concat's moves is one read or write. */
static double count_transfers(const tt_program *program) {
    double sum = 0;
    TT_EACH (lane, program->lanes) {
        TT_EACH_COMMAND (command, lane->commands) {
            const tt_move *move = (const tt_move *)command;
            if (command->opcode == TT_MOVE)
                sum += (double)tt_point_count(move->loops, move->loop_count) *
                       tt_point_count(tt_first_step(move)->loops, tt_first_step(move)->loop_count);
        }
    }
    return sum;
}

static void print_concat(tt_arch_id arch, uint32_t inputs) {
    enum { CORES = 64, ROWS = 64, COLUMNS = 32 };
    const bench_op op = {"concat", ", \"dim\": -1", "bfloat16", "ROW_MAJOR", inputs, BY_ROWS, BY_ROWS};
    double instructions[2], transfers[2];
    for (size_t i = 0; i < 2; i++) {
        tt_program *program = bench_one_op(&op, machines[arch], (i + 1) * CORES * ROWS, inputs * COLUMNS);
        instructions[i] = count_instructions(program);
        transfers[i] = count_transfers(program);
        tt_program_free(program);
    }
    printf("%-10s %2u inputs %14.2f %22.2f\n", tt_arch_of(arch)->name, inputs,
           (instructions[1] - instructions[0]) / (transfers[1] - transfers[0]), instructions[1] / transfers[1]);
}

static void bench_concat(void) {
    printf("\nConcat of height shards on the width, for a transfer: instructions, counted on ttsim\n");
    printf("%-20s %14s %22s\n", "", "in the loop", "in all, at 128 rows");
    for (tt_arch_id arch = 0; arch < TT_ARCHS; arch++) {
        print_concat(arch, 2);
        print_concat(arch, 50);
    }
}

/* ---- The emulator beside ttsim ---- */

/* Doubles the height of every tensor and shard. */
static void heighten(cJSON *item) {
    const cJSON *shape = cJSON_GetObjectItem(item, "shape");
    cJSON *height = cJSON_GetArrayItem(shape, cJSON_GetArraySize(shape) - 2), *child;
    if (height)
        cJSON_SetNumberValue(height, 2 * height->valuedouble);
    cJSON_ArrayForEach (child, item)
        heighten(child);
}

static tt_status compile_for_ttsim(const cJSON *json, tt_program **program) {
    char *text = cJSON_PrintUnformatted(json);
    tt_graph *graph = NULL;
    bench_check(text ? tt_graph_parse(text, strlen(text), "benchmark", &graph) : tt_no_memory());
    tt_status status = tt_compile(graph, &(tt_compile_options){.backend = tt_ttsim_backend.name}, program);
    tt_graph_free(graph);
    free(text);
    return status;
}

static size_t input_bytes(const tt_program *program) {
    size_t bytes = 0;
    TT_EACH (port, program->inputs)
        bytes += tt_program_input(program, port->tensor)->count *
                 tt_max(tt_element_bytes(tt_program_input(program, port->tensor)->dtype), 1);
    return bytes;
}

/* The case, made higher until its inputs have 2 MiB or it would no longer fit. */
static tt_status compile_scaled(const char *path, tt_program **program) {
    tt_file file;
    bench_check(tt_file_open(path, MIB, &file));
    cJSON *json = cJSON_ParseWithLength(file.data, file.size);
    tt_file_close(&file);
    tt_status status = compile_for_ttsim(json, program), too_large = TT_OK;
    while (!status && !too_large && input_bytes(*program) < 2 * MIB) {
        tt_program *smaller = *program;
        heighten(json);
        too_large = compile_for_ttsim(json, program);
        tt_program_free(too_large ? NULL : smaller);
    }
    tt_status_free(too_large);
    cJSON_Delete(json);
    return status;
}

/* `weight` is in the manner of bench_best's bytes: the more, the fewer runs. */
static double time_runs(const tt_program *program, const tt_backend *backend, size_t weight) {
    loaded it;
    bench_check(loaded_open(&it, program, backend));
    const double seconds = bench_best(run_loaded, &it, weight);
    loaded_close(&it);
    return seconds;
}

static void bench_back_ends(void) {
    glob_t cases;
    double logs = 0, count = 0;
    printf("\nThe same programs on one thread, without start-up, upload or download\n");
    printf("%-32s %10s %13s %10s %8s\n", "", "inputs", "emulator, ms", "ttsim, ms", "ratio");
    if (glob(TT_SOURCE_DIR "/tests/cases/core/*.json", 0, NULL, &cases))
        bench_check(tt_error(TT_IO, "there are no graphs in %s/tests/cases/core", TT_SOURCE_DIR));
    for (size_t i = 0; i < cases.gl_pathc; i++) {
        tt_program *program = NULL;
        tt_status status = compile_scaled(cases.gl_pathv[i], &program);
        printf("%-32s", strrchr(cases.gl_pathv[i], '/') + 1);
        if (tt_status_code(status) == TT_UNAVAILABLE) {
            printf(" skipped: its model is not installed\n");
            tt_status_free(status);
            continue;
        }
        bench_check(status);
        const double emulator = time_runs(program, &tt_emulator_backend, 16 * MIB);
        const double ttsim = time_runs(program, &tt_ttsim_backend, SIZE_MAX);
        printf(" %10s %13.3f %10.1f %8.0f\n", tt_bytes_label(input_bytes(program)).text, 1e3 * emulator, 1e3 * ttsim,
               ttsim / emulator);
        logs += log(ttsim / emulator);
        count++;
        tt_program_free(program);
    }
    printf("%-68s %8.0f\n", "geometric mean", exp(logs / count));
    globfree(&cases);
}

void bench_ttsim(void) {
    bench_pack_untilize();
    if (!is_installed(machines[TT_WORMHOLE]) || !is_installed(machines[TT_BLACKHOLE]))
        return;
    bench_noc_untilize();
    bench_concat();
    bench_back_ends();
}
