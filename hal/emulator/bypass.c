/* Where a move reads a block into the stage only to copy elements out of it, the copy can take them from the source:
 * that cannot change before the move has ended. */
#include "hal/emulator/emulator.h"

/* Whether each of the read's loops steps over all that lies inside it, so that a byte of the stage has one source. */
static bool is_nested(const tt_step *read) {
    uint64_t extent = read->size;
    for (const tt_loop *loop = read->loops; loop < read->loops + read->loop_count; loop++) {
        if (loop->to.chunks || loop->to.bytes < extent || !loop->count)
            return false;
        extent += (uint64_t)(loop->count - 1) * loop->to.bytes;
    }
    return true;
}

/* Gives `direct` the copy's loops with their strides in the source. Each must move within the read's run, or by whole
 * steps of one of its loops. */
static bool translate(const tt_step *read, const tt_step *copy, tt_step *direct) {
    uint64_t bytes = (uint64_t)copy->size * tt_element_bytes(copy->from_type), steps[TT_MOST_LOOPS] = {0};
    *direct = *copy;
    for (uint32_t i = 0; i < copy->loop_count; i++) {
        const tt_loop *loop = &copy->loops[i];
        uint32_t level = read->loop_count;
        while (level && read->loops[level - 1].to.bytes > loop->from.bytes)
            level--;
        direct->loops[i] = *loop;
        if (loop->from.chunks || !loop->count)
            return false;
        if (!level--) {
            bytes += (uint64_t)(loop->count - 1) * loop->from.bytes;
            continue;
        }
        const tt_loop *far = &read->loops[level];
        const uint32_t times = loop->from.bytes / far->to.bytes;
        steps[level] += (uint64_t)(loop->count - 1) * times;
        if (loop->from.bytes % far->to.bytes || steps[level] >= far->count)
            return false;
        direct->loops[i].from = (tt_offset){times * far->from.chunks, times * far->from.bytes};
    }
    return bytes <= read->size;
}

static bool can_bypass(const tt_agent *agent, const tt_move *move, tt_step *direct) {
    const tt_step *read = tt_first_step(move), *copy = tt_next_step(read);
    if (read->kind != TT_READ || copy->kind != TT_COPY || !read->size)
        return false;
    /* Single elements are likely a transposition, for which main memory is better read in the stage's long runs. */
    if (copy->size == 1 && agent->emulator->buffer_streams[move->from.buffer])
        return false;
    return is_nested(read) && translate(read, copy, direct);
}

const tt_step *tt_bypass_stage(tt_agent *agent, const tt_step *step, const tt_place **from) {
    const tt_lane *lane = &agent->lane;
    const tt_move *move = (const tt_move *)lane->command;
    tt_bypass *it = &agent->bypass;
    if (!lane->item)
        it->is_open = can_bypass(agent, move, &it->copy.step);
    if (!it->is_open || lane->step > 1)
        return step;
    /* The copy is a block behind the read. */
    if (!lane->step) {
        it->sources[lane->item % 2] = **from;
        return NULL;
    }
    *from = &it->sources[(lane->item - 1) % 2];
    return &it->copy.step;
}
