/* TRISC 1: makes each block in Dst. First its tiles are brought there, then the SFPU finishes them for the packer. */
#include "kernels/firmware/tensix/compute.h"
#include "kernels/firmware/tensix/sfpu.h"

enum { FPU_ROWS = 8 }; /* that one instruction works on */

void tt_math_main(void);
TT_ENTRY("math", 2048, "call tt_math_main");

static void set_mode(uint32_t mode, uint32_t source_rows, uint32_t dst_rows) {
    PUSH(SETC16(MATH_SOURCE_MODE + MATH_SOURCE_MODE_STEP * mode, source_rows));
    PUSH(SETC16(MATH_DST_MODE + mode, dst_rows));
}

static void start(void) {
    tt_thread_start();
    set_mode(TT_MODE_STAY, 0, 0);
    set_mode(TT_MODE_NEXT_LANES, 0, 2);
    set_mode(TT_MODE_NEXT_ROWS, FPU_ROWS, FPU_ROWS);
    ISSUE(SETRWC(0));
    ISSUE(SFP_END_IF);
}

/* Returns the rows of a tile's slot, up to the last in use and rounded up for the FPU. */
static uint32_t configure(const tt_plan *plan) {
    const uint32_t last_band =
        plan->interleaved ? 2 * plan->face_rows : (plan->faces_across - 1) * TT_FACE_ROWS + plan->face_rows;
    const uint32_t groups = ((plan->faces_down - 1) * TT_BAND_ROWS + last_band + FPU_ROWS - 1) / FPU_ROWS;
    tt_tensix_record(groups);
    for (uint32_t i = 0; i < groups; i++)
        PUSH(plan->way == TT_WAY_ADD ? ELWADD(TT_MODE_NEXT_ROWS) : MOVA2D(i * FPU_ROWS));
    return groups * FPU_ROWS;
}

static void load_block(tt_way way, uint32_t first, uint32_t end, uint32_t rows) {
    if (way == TT_WAY_DIRECT) {
        ISSUE(SEMPOST(TT_HALF_LENT));
        ISSUE(SEMWAIT(TT_HALF_RETURNED, WHILE_ZERO));
        ISSUE(SEMGET(TT_HALF_RETURNED));
        return;
    }
    for (uint32_t row = first; row != end; row += TT_SLOT_ROWS) {
        PUSH(SET_DST_ROW(row));
        PUSH(REPLAY(rows / FPU_ROWS));
        ISSUE(SETRWC(RELEASE_A));
    }
    if (way == TT_WAY_ADD)
        ISSUE(SETRWC(RELEASE_B));
}

static void finish_block(const tt_plan *plan, uint32_t first, uint32_t end, uint32_t rows) {
    ISSUE(STALLWAIT(BLOCK_ALL, FPU_IDLE));
    for (uint32_t row = first; row != end; row += TT_SLOT_ROWS) {
        PUSH(SET_DST_ROW(row));
        tt_sfpu_finish(plan, rows);
        ISSUE(SETRWC(0));
    }
}

/* ---- Maths ---- */

TT_INLINE void await_tray(void *unit, uint32_t tray) {
    (void)unit;
    PUSH(SEMWAIT(TT_TRAY_FULL + tray, WHILE_ZERO));
}

TT_INLINE void deliver(void *unit, const tt_stream *stream, uint32_t address) {
    (void)unit, (void)address;
    if (tt_is_block_float(stream->type)) {
        PUSH(SET_DST_ROW(tt_result_spot(stream->type).row));
        tt_sfpu_round_to_blocks(stream->type, TT_SLOT_ROWS);
        ISSUE(SETRWC(0));
        ISSUE(SET_DST_ROW(0));
    }
    ISSUE(STALLWAIT(BLOCK_ALL, SFPU_IDLE));
    ISSUE(SEMPOST(TT_RESULT_FULL));
}

static __attribute__((noinline)) void compute(void) {
    static const tt_recipe_calls calls = {.close = await_tray, .deliver = deliver};
    tt_math_job job;
    tt_sfpu sfpu;
    tt_fetch_job(&job);
    tt_sfpu_start(&sfpu, &job.math);
    tt_cook_job(&job, &calls, 0, &sfpu);
}

void tt_math_main(void) {
    tt_thread thread = {0};
    uint32_t rows = 0;
    start();
    for (;;) {
        if (tt_thread_wait(TT_UNPACK_CORE)) {
            compute();
            tt_thread_forget(&thread);
            tt_thread_end(TT_MATH_CORE);
            continue;
        }
        if (tt_thread_begin(&thread))
            rows = configure(&thread.plan);
        do {
            const uint32_t first = thread.block.dst, end = first + thread.block.rt * thread.block.ct * TT_SLOT_ROWS;
            ISSUE(SEMWAIT(TT_HALVES_FULL, WHILE_FULL));
            load_block(thread.plan.way, first, end, rows);
            if (thread.plan.finish != TT_FINISH_NONE)
                finish_block(&thread.plan, first, end, rows);
            ISSUE(STALLWAIT(BLOCK_ALL, FPU_IDLE | SFPU_IDLE));
            ISSUE(SEMPOST(TT_HALVES_FULL));
        } while (tt_thread_next(&thread));
        tt_thread_end(TT_MATH_CORE);
    }
}
