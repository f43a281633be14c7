#include "kernels/host/step.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/host/kinds.h"
#include "kernels/number.h"
#include "kernels/walk.h"

static const tt_routines *choose_routines(void) {
#ifdef __x86_64__
    const char *limit = getenv("TT_GRAPH_SIMD");
    if ((limit && !strcmp(limit, tt_portable_routines.name)) || !__builtin_cpu_supports("avx2") ||
        !__builtin_cpu_supports("fma"))
        return &tt_portable_routines;
    bool wide = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("bmi2");
    return wide && !(limit && !strcmp(limit, tt_avx2_routines.name)) ? &tt_avx512_routines : &tt_avx2_routines;
#else
    return &tt_portable_routines;
#endif
}

const tt_routines *tt_host_routines(void) {
    static const tt_routines *_Atomic chosen;
    const tt_routines *result = atomic_load_explicit(&chosen, memory_order_relaxed);
    if (!result) {
        result = choose_routines();
        atomic_store_explicit(&chosen, result, memory_order_relaxed);
    }
    return result;
}

/* A fill is a copy from a pattern that stays in place. */
static void fill(const tt_step *step, const tt_host_place *to, bool streaming) {
    uint8_t pattern[TT_PATTERN_BYTES];
    uint32_t word = tt_repeat_in_word(step->value, to->type);
    for (size_t i = 0; i < sizeof pattern; i += sizeof word)
        memcpy(pattern + i, &word, sizeof word);
    tt_host_place from = {.base = pattern, .scale = 0};
    tt_run_job job = {to->type, to->type, step->size, .filling = true, .streaming = streaming};
    tt_host_runs(tt_host_routines(), &job, step, &from, to);
}

/* Whether its tiles are only runs of elements. */
static bool is_flat(const tt_tiles *tiles, tt_dtype from, tt_dtype to) {
    return tiles->from_form == tiles->to_form && tiles->rows == tiles->height && tiles->columns == tiles->width &&
           !tt_is_block_float(from) && !tt_is_block_float(to);
}

/* Tiles that follow each other on both sides are one run. */
static void convert_flat(const tt_step *step, const tt_host_place *from, const tt_host_place *to, bool streaming) {
    tt_run_job job = {from->type, to->type, (size_t)step->tiles.height * step->tiles.width, .streaming = streaming};
    tt_step_draft rest;
    const tt_loop first = tt_step_loop(step, 0);
    const bool joins = !first.from.chunks && first.from.bytes == job.size * tt_element_bytes(from->type) &&
                       !first.to.chunks && first.to.bytes == job.size * tt_element_bytes(to->type);
    rest.step.loop_count = step->loop_count - joins;
    for (uint32_t i = 0; i < rest.step.loop_count; i++)
        rest.step.loops[i] = step->loops[i + joins];
    job.size *= joins ? first.count : 1;
    if (job.size)
        tt_host_runs(tt_host_routines(), &job, &rest.step, from, to);
}

void tt_host_step(const tt_step *step, const tt_host_place *from, const tt_host_place *to, bool streaming) {
    if (step->kind != TT_TILES && !step->size)
        return;
    if (step->kind == TT_FILL) {
        fill(step, to, streaming);
        return;
    }
    if (step->kind == TT_TILES && is_flat(&step->tiles, from->type, to->type)) {
        convert_flat(step, from, to, streaming);
        return;
    }
    if (step->kind == TT_TILES) {
        tt_points points;
        tt_points_start(&points, step, from, to);
        tt_host_tiles(tt_host_routines(), step, &points, streaming);
        return;
    }
    bool typed = step->kind == TT_COPY;
    tt_run_job job = {typed ? from->type : TT_UINT8, typed ? to->type : TT_UINT8, step->size, .streaming = streaming};
    job.resumed = step->kind == TT_READ && from->place.banks > 1;
    tt_host_runs(tt_host_routines(), &job, step, from, to);
}

void tt_host_copy(void *to, const void *from, size_t bytes, bool streaming) {
    tt_host_routines()->copy(to, from, bytes, streaming && bytes >= TT_LEAST_STREAMED);
}

void tt_host_fence(void) {
#ifdef __x86_64__
    __builtin_ia32_sfence();
#endif
}

const char *tt_host_simd(void) {
    return tt_host_routines()->name;
}
