#include "hal/encode.h"

#include <string.h>

/* Appends a command of `bytes`, zeroed but for its first word. */
static tt_status append(tt_arena *arena, tt_words *list, tt_opcode opcode, size_t bytes, void **command) {
    size_t words = tt_ceil_div(bytes, sizeof(uint32_t));
    TT_RESERVE(arena, *list, words);
    *command = memset(list->items + list->count, 0, words * sizeof(uint32_t));
    *(tt_command *)*command = (tt_command){(uint16_t)opcode, (uint16_t)words};
    list->count += words;
    return TT_OK;
}

static uint8_t *put(uint8_t *to, const void *from, size_t bytes) {
    if (bytes)
        memcpy(to, from, bytes);
    return to + bytes;
}

static size_t step_bytes(const tt_step *step) {
    return sizeof *step + step->loop_count * sizeof(tt_loop);
}

tt_status tt_encode_move(tt_arena *arena, tt_words *list, const tt_move_draft *draft) {
    size_t nodes = sizeof(tt_move) + draft->loop_count * sizeof(tt_loop);
    for (uint32_t i = 0; i < draft->step_count; i++)
        nodes += step_bytes(&draft->steps[i].step);
    void *command = NULL;
    TT_TRY(append(arena, list, TT_MOVE, nodes + draft->from.banks + draft->to.banks, &command));
    tt_move *move = command;
    *move = (tt_move){.command = move->command,
                      .pass = draft->pass,
                      .loop_count = (uint8_t)draft->loop_count,
                      .step_count = (uint8_t)draft->step_count,
                      .nodes = (uint16_t)nodes,
                      .half_bytes = draft->half_bytes,
                      .from = draft->from,
                      .to = draft->to};
    uint8_t *next = put((uint8_t *)move->loops, draft->loops, draft->loop_count * sizeof(tt_loop));
    for (uint32_t i = 0; i < draft->step_count; i++)
        next = put(next, &draft->steps[i], step_bytes(&draft->steps[i].step));
    put(put(next, draft->from_nodes, draft->from.banks), draft->to_nodes, draft->to.banks);
    return TT_OK;
}

tt_status tt_encode_compute(tt_arena *arena, tt_words *list, const tt_compute_draft *draft) {
    const size_t start = list->count;
    void *command = NULL;
    TT_TRY(append(arena, list, TT_COMPUTE, sizeof(tt_compute), &command));
    for (uint32_t i = 0; i <= draft->math.operand_count; i++)
        TT_TRY(tt_encode_move(arena, list, &draft->feeds[i < draft->math.operand_count ? i : TT_MATH_RESULT]));
    *(tt_compute *)(list->items + start) =
        (tt_compute){{TT_COMPUTE, (uint16_t)(list->count - start)}, draft->pass, draft->parts, draft->math};
    return TT_OK;
}

tt_status tt_encode_fence(tt_arena *arena, tt_words *list) {
    void *command = NULL;
    return append(arena, list, TT_FENCE, sizeof(tt_command), &command);
}

tt_status tt_encode_post(tt_arena *arena, tt_words *list, tt_post post) {
    void *command = NULL;
    TT_TRY(append(arena, list, TT_POST, sizeof post, &command));
    post.command = *(tt_command *)command;
    *(tt_post *)command = post;
    return TT_OK;
}

static tt_status encode_items(tt_arena *arena, tt_words *list, tt_opcode opcode, const void *items, size_t count) {
    enum { ITEM = sizeof(struct tt_wait), MOST = (TT_MOST_COMMAND_BYTES - sizeof(tt_command)) / ITEM };
    _Static_assert(sizeof(struct tt_signal) == ITEM, "signals and waits are encoded alike");
    for (size_t done = 0; done < count; done += MOST) {
        size_t bytes = tt_min(count - done, MOST) * ITEM;
        void *command = NULL;
        TT_TRY(append(arena, list, opcode, sizeof(tt_command) + bytes, &command));
        put((uint8_t *)command + sizeof(tt_command), (const uint8_t *)items + done * ITEM, bytes);
    }
    return TT_OK;
}

tt_status tt_encode_signals(tt_arena *arena, tt_words *list, const struct tt_signal *items, size_t count) {
    return encode_items(arena, list, TT_SIGNAL, items, count);
}

tt_status tt_encode_waits(tt_arena *arena, tt_words *list, const struct tt_wait *items, size_t count) {
    return encode_items(arena, list, TT_WAIT, items, count);
}
