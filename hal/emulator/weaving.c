/* A chip moves values within tiles by many small commands, each of which writes a part of many lines. Between two
 * fences a lane's moves may happen in any order, so a runner that is used again weaves each stretch of them into one
 * step. The lane then runs a copy of its list, in which that step's command is as long as the stretch. */
#include <string.h>

#include "hal/emulator/emulator.h"
#include "hal/emulator/loom.h"
#include "hal/work.h"
#include "kernels/host/points.h"
#include "kernels/number.h"
#include "kernels/walk.h"

enum {
    MOST_LOOPS = TT_MOST_LOOPS + TT_MOST_OUTER_LOOPS,
    MOST_STRIPES = 1 << 20, /* of a stretch: its strands, and the patches that they go on into */
    SHORTEST_RUN = TT_CACHE_LINE / TT_MOST_PICKS,

    /* Weaving saves about as long for these as it takes longer for so many bytes. */
    BYTES_PER_STEP = 4096,
    BYTES_PER_RUN = 96
};

/* A move as one step, from its source straight to its result. */
typedef struct copy {
    size_t size; /* bytes */
    tt_span span;
    uint32_t loop_count; /* the others */
    tt_loop loops[MOST_LOOPS];
    double strands, steps;
    tt_step_draft direct;
} copy;

typedef struct weaver {
    tt_agent *agent;
    tt_loom *loom;
} weaver;

static bool is_plain(const tt_step *step) {
    return step->kind == TT_READ || step->kind == TT_WRITE || step->kind == TT_FILL ||
           (step->kind == TT_COPY && step->from_type == step->to_type);
}

/* The span is the loop that puts the most runs into one patch. */
static void take_span(copy *it) {
    uint32_t best = TT_NONE;
    uint64_t most = 1;
    for (uint32_t i = 0; i < it->loop_count; i++) {
        const tt_loop *loop = &it->loops[i];
        const uint64_t runs = loop->to.bytes ? tt_min(loop->count, TT_PATCH_BYTES / loop->to.bytes) : 0;
        if (!loop->from.chunks && !loop->to.chunks && runs > most) {
            best = i;
            most = runs;
        }
    }
    it->span = (tt_span){1, 0, 0};
    if (best != TT_NONE) {
        const tt_loop loop = it->loops[best];
        it->span = (tt_span){loop.count, it->direct.step.kind == TT_FILL ? 0 : loop.from.bytes, loop.to.bytes};
        it->loops[best] = it->loops[--it->loop_count];
    }
}

/* False unless it is a move that can be woven. */
static bool find_copy(const tt_command *command, copy *it) {
    const tt_move *move = (const tt_move *)command;
    const tt_step *step = &it->direct.step;
    if (command->opcode != TT_MOVE || !tt_bypass_all(move, &it->direct) || !is_plain(step))
        return false;
    it->size = tt_point_bytes(step);
    it->loop_count = step->loop_count + move->loop_count;
    memcpy(it->loops, step->loops, step->loop_count * sizeof(tt_loop));
    memcpy(it->loops + step->loop_count, move->loops, move->loop_count * sizeof(tt_loop));
    take_span(it);
    it->steps = (double)move->step_count * tt_point_count(move->loops, move->loop_count);
    it->strands = 1;
    for (uint32_t i = 0; i < it->loop_count; i++)
        it->strands *= it->loops[i].count;
    const bool is_crowded = it->size < SHORTEST_RUN && it->span.count > TT_MOST_PICKS && it->span.to < SHORTEST_RUN &&
                            it->span.from != it->span.to && step->kind != TT_FILL;
    return it->size && it->strands > 0 && !is_crowded;
}

static tt_status add_strands(const weaver *w, const tt_move *move, const copy *it, uint32_t loops, tt_offsets at) {
    if (loops--) {
        for (uint32_t i = 0; i < it->loops[loops].count; i++, tt_advance(&at, &it->loops[loops], 1))
            TT_TRY(add_strands(w, move, it, loops, at));
        return TT_OK;
    }
    const tt_agent *agent = w->agent;
    const tt_step *step = &it->direct.step;
    const tt_host_place from = {agent->memory, agent->dev.l1, tt_move_from(move), 1};
    const tt_host_place to = {agent->memory, agent->dev.l1, tt_move_to(move), 1};
    const tt_spot source = tt_spot_of(&from, from.place.chunk + at.from.chunks, from.place.address + at.from.bytes);
    const tt_spot result = tt_spot_of(&to, to.place.chunk + at.to.chunks, to.place.address + at.to.bytes);
    const uint32_t start = agent->emulator->load->program->buffers.items[move->to.buffer].address;
    const bool fills = step->kind == TT_FILL;
    return tt_loom_add(
        w->loom,
        (tt_strand){fills ? tt_repeat_in_word(step->value, step->to_type)
                          : (uintptr_t)tt_bank_base(&from, source.bank) + source.address,
                    fills, to.place.banks ? to.place.nodes[result.bank] : (uint32_t)(agent->site - agent->sites),
                    tt_bank_base(&to, result.bank) + start, result.address - start, it->size, it->span});
}

/* Finds the end of the stretch that starts with `first`, and whether it is worth weaving. */
static const tt_command *find_stretch(const tt_command *first, bool *pays) {
    const tt_command *end = first;
    double strands = 0, bytes = 0, saved = 0;
    for (copy it; find_copy(end, &it); end = tt_next_command(end)) {
        const double runs = it.strands * (double)it.span.count, more = runs * (double)it.size;
        if (((const tt_move *)end)->to.buffer != ((const tt_move *)first)->to.buffer ||
            (const uint32_t *)tt_next_command(end) - (const uint32_t *)first > UINT16_MAX ||
            strands + it.strands + (bytes + more) / TT_PATCH_BYTES > MOST_STRIPES)
            break;
        strands += it.strands;
        bytes += more;
        saved += it.steps * BYTES_PER_STEP + runs * BYTES_PER_RUN;
    }
    *pays = saved > bytes;
    return end == first ? tt_next_command(first) : end;
}

static tt_status weave_stretch(const weaver *w, tt_move *first, const tt_command *end) {
    tt_emulator *emulator = w->agent->emulator;
    copy it;
    for (const tt_command *command = &first->command; command != end && find_copy(command, &it);
         command = tt_next_command(command))
        TT_TRY(add_strands(w, (const tt_move *)command, &it, it.loop_count, (tt_offsets){0}));
    tt_weave weave;
    TT_TRY(tt_loom_finish(w->loom, &weave));
    if (!weave.count)
        return TT_OK;
    weave.streaming = emulator->buffer_streams[first->to.buffer];
    TT_PUSH(&emulator->arena, emulator->weaves, weave);
    first->command.words = (uint16_t)((const uint32_t *)end - (const uint32_t *)first);
    first->loop_count = 0;
    first->step_count = 1;
    *(tt_step *)tt_first_step(first) = (tt_step){TT_WOVEN, .value = (uint32_t)emulator->weaves.count - 1};
    return TT_OK;
}

static tt_status weave_lane(const weaver *w, tt_words commands) {
    uint32_t *list = NULL;
    TT_NEW(&w->agent->emulator->arena, list, commands.count + 1); /* and TT_END */
    memcpy(list, commands.items, commands.count * sizeof *list);
    for (const tt_command *first = (const tt_command *)list, *end; first->opcode != TT_END; first = end) {
        bool pays = false;
        end = find_stretch(first, &pays);
        if (pays)
            TT_TRY(weave_stretch(w, (tt_move *)first, end));
    }
    w->agent->list = (const tt_command *)list;
    return TT_OK;
}

tt_status tt_weave_lanes(tt_emulator *emulator) {
    const tt_program *program = emulator->load->program;
    tt_arena scratch = {0};
    tt_loom loom = {&emulator->arena, &scratch};
    tt_status status = TT_OK;
    TT_EACH (buffer, program->buffers)
        loom.largest_buffer = tt_max(loom.largest_buffer, buffer->bytes);
    for (size_t i = 0; i < program->lanes.count && !status && tt_host_routines()->weave; i++)
        if (!emulator->agents[i].is_elsewhere && program->lanes.items[i].commands.count)
            status = weave_lane(&(weaver){&emulator->agents[i], &loom}, program->lanes.items[i].commands);
    tt_arena_release(&scratch);
    return status;
}
