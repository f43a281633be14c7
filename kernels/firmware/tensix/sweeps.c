/* TRISC 1 in a block of maths: it issues the SFPU's sweeps. */
#include "kernels/firmware/tensix/compute.h"
#include "kernels/firmware/tensix/sfpu.h"

TT_INLINE void push_words(const uint32_t *word, const uint32_t *end) {
    for (; word + 4 <= end; word += 4) {
        const uint32_t a = word[0], b = word[1], c = word[2], d = word[3];
        PUSH(a), PUSH(b), PUSH(c), PUSH(d);
    }
    for (; word != end; word++)
        PUSH(*word);
}

/* What does not fit in the replay buffer is queued while the buffer plays. */
static void issue(tt_sfpu *sfpu, const tt_sweep *sweep) {
    (void)sfpu;
    const uint32_t *body = sweep->words + sweep->setup, *end = sweep->words + sweep->count;
    const uint32_t kept = end - body < TT_REPLAY_WORDS ? end - body : TT_REPLAY_WORDS;
    ISSUE(SETC16(MATH_DST_ROW, 0));
    push_words(sweep->words, body);
    PUSH(RECORD(kept));
    push_words(body, body + kept);
    for (uint32_t face = 0; face < TT_FACES_IN_TILE; face++) {
        if (!sweep->times[face])
            continue;
        PUSH(SETC16(MATH_DST_ROW, face * TT_FACE_ROWS));
        for (uint32_t left = sweep->times[face]; left; left--) {
            PUSH(REPLAY(kept));
            if (body + kept != end) {
                push_words(body + kept, end);
                ISSUE(NOP);
            }
        }
        ISSUE(SETRWC(0));
    }
}

static void release(tt_sfpu *sfpu, uint32_t tray) {
    (void)sfpu;
    ISSUE(STALLWAIT(BLOCK_ALL, SFPU_IDLE));
    PUSH(SEMGET(TT_TRAY_FULL + tray));
}

static void claim(tt_sfpu *sfpu) {
    (void)sfpu;
    ISSUE(SEMWAIT(TT_RESULT_FULL, WHILE_FULL));
}

TT_INLINE void await_tray(void *unit, uint32_t tray) {
    (void)unit;
    PUSH(SEMWAIT(TT_TRAY_FULL + tray, WHILE_ZERO));
}

TT_INLINE void deliver(void *unit, const tt_stream *stream, uint32_t address) {
    (void)unit, (void)address;
    if (tt_is_block_float(stream->type)) {
        PUSH(SETC16(MATH_DST_ROW, tt_result_spot(stream->type).row));
        tt_sfpu_round_to_blocks(stream->type, TT_SLOT_ROWS);
        ISSUE(SETRWC(0));
    }
    ISSUE(STALLWAIT(BLOCK_ALL, SFPU_IDLE));
    ISSUE(SEMPOST(TT_RESULT_FULL));
}

void tt_sfpu_compute(void) {
    static const tt_recipe_calls calls = {.close = await_tray, .deliver = deliver};
    static const tt_sfpu_calls sfpu_calls = {issue, release, claim};
    tt_math math;
    tt_sfpu sfpu = {&sfpu_calls, &math};
    tt_cook cook = tt_job_cook(&calls, &sfpu, &math);
    cook.sfpu = &sfpu;
    tt_cook_block(&cook);
}
