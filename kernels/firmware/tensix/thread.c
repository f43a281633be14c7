#include "kernels/firmware/tensix/thread.h"

#include "kernels/firmware/tensix/compute.h"

#define THREAD_DONE ((volatile uint32_t *)0xffe80004U)
#define MOP_DONE ((volatile uint32_t *)0xffe80008U)
#define MOP_FLAGS TT_REGISTER(0xffb80004U)
#define MOP_INSTRUCTION TT_REGISTER(0xffb8000cU)

void tt_thread_start(void) {
    ISSUE(SETC16(CONFIG_BANK, 0));
    if (TT_ON_BLACKHOLE) {
        ISSUE(SETC16(IGNORE_FORMAT_OF_A, 1));
        ISSUE(SETC16(IGNORE_FORMAT_OF_B, 1));
    }
}

void tt_tensix_drain(void) {
    tt_settle(THREAD_DONE);
}

void tt_tensix_configure(uint32_t word, uint32_t value) {
    TT_WRITE_CONFIG(word, value, 0);
    ISSUE(NOP);
}

void tt_tensix_record(uint32_t length) {
    tt_settle(MOP_DONE);
    MOP_FLAGS = 0;
    MOP_INSTRUCTION = REPLAY(length);
    PUSH(RECORD(length));
}

/* Four loads can be under way at once. */
void tt_fetch_job(tt_math_job *job) {
    enum { WORDS = sizeof job->math / sizeof(uint32_t) };
    const uint32_t *from = (const uint32_t *)TT_TILE_JOB->math;
    volatile uint32_t *to = (uint32_t *)&job->math;
    for (uint32_t i = 0; i + 4 <= WORDS; i += 4) {
        const uint32_t a = from[i], b = from[i + 1], c = from[i + 2], d = from[i + 3];
        to[i] = a, to[i + 1] = b, to[i + 2] = c, to[i + 3] = d;
    }
    for (uint32_t i = WORDS - WORDS % 4; i < WORDS; i++)
        to[i] = from[i];
    job->block = *(const tt_math_block *)&TT_TILE_JOB->block;
}

/* ---- Plans ---- */

tt_format tt_format_of(tt_dtype type) {
    if (tt_is_block_float(type))
        return type == TT_BFLOAT8_B ? FORMAT_BFLOAT8 : FORMAT_BFLOAT4;
    return type == TT_UINT8 ? FORMAT_INT8 : tt_element_bytes(type) == 2 ? FORMAT_16_BITS : FORMAT_FLOAT32;
}

static void plan_values(tt_plan *plan) {
    const tt_dtype from = plan->from_type, to = plan->to_type;
    plan->unpacked = from == TT_BFLOAT16 && to != from ? FORMAT_BFLOAT16 : tt_format_of(from);
    plan->packed = tt_format_of(to);
    plan->result = tt_is_block_float(to) ? FORMAT_FLOAT32 : plan->packed;

    if (plan->unpacked == FORMAT_FLOAT32)
        plan->way = TT_WAY_DIRECT;
    else if (plan->unpacked == FORMAT_INT8)
        plan->way = TT_WAY_ADD;
    else
        plan->way = plan->result == FORMAT_FLOAT32 ? TT_WAY_WIDEN : TT_WAY_MOVE;

    if (tt_is_block_float(to))
        plan->finish = TT_FINISH_BLOCKS;
    else if (to == TT_BFLOAT16 && from != to)
        plan->finish = from == TT_FLOAT32 ? TT_FINISH_BFLOAT16 : TT_FINISH_BITS;
    else
        plan->finish = TT_FINISH_NONE;
    plan->result_row = plan->finish == TT_FINISH_BFLOAT16 ? TT_HALF_ROWS / 2 : 0;
}

static void plan_faces(tt_plan *plan) {
    const tt_tiles *tiles = &plan->tiles;
    plan->face_rows = tiles->height < TT_FACE ? tiles->height : TT_FACE;
    plan->faces_across = tiles->width / TT_FACE;
    plan->faces_down = tiles->height > TT_FACE ? 2 : 1;
    plan->interleaved = TT_ON_BLACKHOLE && tiles->from_form == TT_ROWS && plan->unpacked != FORMAT_INT8 &&
                        tiles->width == TT_TILE && tiles->height > 1;
}

bool tt_thread_plan(tt_thread *thread, const tt_step *step) {
    const uint32_t *tiles = (const uint32_t *)&step->tiles;
    const uint32_t types = step->from_type << 8 | step->to_type;
    uint32_t *planned = thread->planned;
    if (planned[0] == types && planned[1] == step->size && planned[2] == tiles[0] && planned[3] == tiles[1])
        return false;
    planned[0] = types;
    planned[1] = step->size;
    planned[2] = tiles[0];
    planned[3] = tiles[1];
    thread->plan =
        (tt_plan){.tiles = step->tiles, .pitch = step->size, .from_type = step->from_type, .to_type = step->to_type};
    plan_values(&thread->plan);
    plan_faces(&thread->plan);
    return true;
}

/* ---- Blocks ---- */

TT_INLINE uint32_t least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

TT_INLINE void start_row(tt_thread *thread) {
    tt_block *block = &thread->block;
    thread->column = 0;
    block->from = thread->from + thread->outer.at.from.bytes + thread->row * thread->down.from.bytes;
    block->to = thread->to + thread->outer.at.to.bytes + thread->row * thread->down.to.bytes;
    block->rt = least(thread->plan.tiles.block_rt, thread->down.count - thread->row);
    block->ct = least(thread->plan.tiles.block_ct, thread->across.count);
}

bool tt_thread_wait(tt_core sender) {
    /* Using the word keeps later loads behind it. */
    __asm__ volatile("and zero, zero, %0" ::"r"(TT_MAILBOX(sender)) : "memory");
    tt_refresh();
    return TT_TILE_JOB->math;
}

bool tt_thread_begin(tt_thread *thread) {
    thread->step = TT_TILE_JOB->step;
    thread->from = TT_TILE_JOB->from;
    thread->to = TT_TILE_JOB->to;
    thread->across = tt_step_loop(thread->step, 0);
    thread->down = tt_step_loop(thread->step, 1);
    const bool changed = tt_thread_plan(thread, thread->step);
    start_row(thread);
    return changed;
}

/* After the last block the row and the odometer are back at their starts. */
bool tt_thread_next(tt_thread *thread) {
    tt_block *block = &thread->block;
    block->dst ^= TT_HALF_ROWS;
    thread->column += block->ct;
    if (thread->column < thread->across.count) {
        block->from += block->ct * thread->across.from.bytes;
        block->to += block->ct * thread->across.to.bytes;
        block->ct = least(block->ct, thread->across.count - thread->column);
        return true;
    }
    thread->row += block->rt;
    if (thread->row == thread->down.count) {
        thread->row = 0;
        if (!tt_odometer_next(&thread->outer, thread->step, 2))
            return false;
    }
    start_row(thread);
    return true;
}

void tt_thread_end(tt_core core) {
    tt_tensix_drain();
    TT_TILE_JOB->busy.of[core] = 0;
}
