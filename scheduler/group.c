/* Finding the passes: what each reads, which of them are one multicast, and how long their results live. */
#include <string.h>

#include "base/map.h"
#include "scheduler/plan.h"

tt_vertex *tt_copy_of(tt_vertex *source, uint32_t chip, tt_dtype dtype) {
    TT_EACH (copy, source->copies)
        if ((*copy)->tensor.chip == chip && (*copy)->tensor.type.dtype == dtype)
            return *copy;
    return source;
}

static tt_vertex *fetched(const tt_vertex *reader, tt_vertex *source) {
    return reader->fetches ? tt_copy_of(source, reader->tensor.chip, source->tensor.type.dtype) : source;
}

tt_vertex *tt_source_for(const tt_vertex *reader, tt_vertex *source) {
    source = fetched(reader, source);
    if (reader->decodes && tt_is_block_float(source->tensor.type.dtype))
        source = fetched(reader, tt_copy_of(source, source->tensor.chip, TT_BFLOAT16));
    return source;
}

static tt_status visit(tt_plan *plan, tt_vertex *root, tt_vertex *vertex) {
    for (uint32_t i = 0; i < vertex->tensor.input_count; i++) {
        tt_vertex *input = tt_input(vertex, i);
        if (input->stored)
            input = tt_source_for(root, input);
        if (input->visit == plan->visit)
            continue;
        input->visit = plan->visit;
        root->round.fuses |= !input->stored;
        if (input->stored)
            TT_PUSH(&plan->round_arena, root->round.sources, input);
        else
            TT_TRY(visit(plan, root, input));
    }
    root->round.links = (uint32_t)tt_min(root->round.links, vertex->links);
    if (vertex->tensor.op && !vertex->added && !vertex->derived)
        TT_PUSH(&plan->round_arena, root->round.fused, vertex);
    return TT_OK;
}

tt_status tt_find_sources(tt_plan *plan, tt_vertex *vertex) {
    memset(&vertex->round, 0, sizeof vertex->round);
    vertex->round.links = vertex->links;
    plan->visit++;
    return visit(plan, vertex, vertex);
}

static void add_cores(tt_text *key, tt_cores cores) {
    tt_text_append(key, &cores.count, sizeof cores.count);
    tt_text_append(key, cores.items, cores.count * sizeof *cores.items);
}

static void add_memory(tt_text *key, const tt_memory_config *memory) {
    const uint32_t words[] = {memory->has_layout, memory->has_buffer_type, memory->layout, memory->buffer_type};
    tt_text_append(key, words, sizeof words);
    tt_text_append(key, memory->shard, sizeof memory->shard);
    add_cores(key, memory->cores);
}

tt_status tt_intern_vertex(tt_plan *plan, tt_map *seen, uint32_t chip, tt_vertex **vertex) {
    const tt_vertex *v = *vertex;
    const tt_tensor *tensor = &v->tensor;
    const uintptr_t words[] = {
        (uintptr_t)tensor->op, chip, v->links, v->kept, v->stored, v->decodes, v->fetched, v->unbounded,
        tensor->input_count};
    tt_text key = {0};
    tt_text_append(&key, words, sizeof words);
    tt_text_append(&key, &tensor->type, sizeof tensor->type);
    tt_text_append(&key, &tensor->arguments, sizeof tensor->arguments);
    add_memory(&key, &tensor->memory);
    add_cores(&key, tensor->workers);
    for (uint32_t i = 0; i < tensor->input_count; i++) {
        const tt_vertex *input = tt_input(v, i);
        tt_text_append(&key, input->round.like ? (const void *)&input->round.like : (const void *)&input,
                       sizeof(tt_vertex *));
    }
    if (v->hint)
        add_memory(&key, v->hint);
    uint32_t id = tensor->id;
    tt_status status = key.failed ? tt_no_memory() : tt_map_intern(seen, &plan->round_arena, key.data, key.size, &id);
    tt_text_free(&key);
    if (id != tensor->id)
        *vertex = plan->vertices.items[id];
    return status;
}

static tt_status append_with_new(tt_plan *plan, tt_vertices *list, tt_vertex *vertex) {
    if (vertex->visit == plan->visit)
        return TT_OK;
    vertex->visit = plan->visit;
    TT_EACH (earlier, vertex->before)
        TT_TRY(append_with_new(plan, list, *earlier));
    vertex->tensor.id = (uint32_t)list->count;
    TT_PUSH(&plan->arena, *list, vertex);
    return TT_OK;
}

/* The first vertex that differs only in its chip. Maths is not shared, as sending its result costs more. */
static tt_status find_like(tt_plan *plan, tt_map *seen, tt_vertex *vertex, tt_vertex **like) {
    *like = vertex;
    if (!vertex->tensor.op || tt_does_maths(vertex) || plan->machine->chip_count == 1)
        return TT_OK;
    /* The sources of a vertex that fetches depend on its chip. */
    return tt_intern_vertex(plan, seen, vertex->fetches ? vertex->tensor.chip : TT_NONE, like);
}

static tt_status find_leader(tt_plan *plan, tt_map *seen, tt_vertex *vertex) {
    tt_vertex *like = NULL;
    TT_TRY(find_like(plan, seen, vertex, &like));
    vertex->round.leader = tt_bits_has(&like->round.chips, vertex->tensor.chip) ? vertex : like;
    return TT_OK;
}

static tt_status add_stored(tt_plan *plan, tt_map *seen, tt_vertex *vertex, uint32_t *passes) {
    TT_TRY(tt_find_sources(plan, vertex));
    TT_TRY(find_leader(plan, seen, vertex));
    tt_vertex *leader = vertex->round.leader;
    tt_bits_add(&leader->round.chips, vertex->tensor.chip);
    if (leader == vertex) {
        TT_PUSH(&plan->round_arena, plan->leaders, vertex);
        vertex->round.birth = vertex->round.death = vertex->tensor.op ? ++*passes : 0;
        TT_EACH (source, vertex->round.sources) {
            uint32_t *death = &(*source)->round.leader->round.death;
            *death = (uint32_t)tt_max(*death, vertex->round.birth);
        }
    } else {
        tt_vertex *last = leader;
        while (last->round.next_twin)
            last = last->round.next_twin;
        last->round.next_twin = vertex;
    }
    if (vertex->output)
        leader->round.death = TT_NONE;
    return TT_OK;
}

/* Whether a pass reads from another chip, and nothing that pass `first` or a later one makes. */
static bool crosses_after(const tt_vertex *leader, uint32_t first) {
    bool crosses = false, free = true;
    TT_EACH (source, leader->round.sources) {
        crosses |= (*source)->tensor.chip != leader->tensor.chip;
        free &= (*source)->round.leader->round.birth < first;
    }
    return crosses && free;
}

static void keep_sources(tt_vertices wave, uint32_t last, bool only_steps) {
    TT_EACH (member, wave) {
        if (!only_steps) /* A revision may have left a copy that nothing reads. */
            (*member)->round.death = (uint32_t)tt_max((*member)->round.death, last);
        TT_EACH (source, (*member)->round.sources) {
            uint32_t *death = &(*source)->round.leader->round.death;
            if (!only_steps || (*source)->derived)
                *death = (uint32_t)tt_max(*death, last);
        }
    }
}

/* A wave is passes that follow each other, cross links and do not need each other; without fusing, those of one node.
 * They run at the same time, so none may take the memory of what another reads. A node's steps keep theirs for a few
 * waves more: a wave that took it at once could not start until the far chip had told it that they were done. */
static void find_waves(const tt_plan *plan) {
    enum { LINGERING_WAVES = 3 };
    tt_vertex **const end = plan->leaders.items + plan->leaders.count;
    tt_vertex **recent[LINGERING_WAVES] = {0}; /* where the latest waves of one node start, in a ring */
    size_t waves = 0;
    for (tt_vertex **first = plan->leaders.items, **next; first < end; first = next) {
        const uint32_t birth = (*first)->round.birth;
        const bool crosses = crosses_after(*first, birth);
        next = first + 1;
        while (crosses && next < end && (plan->fuse || (*next)->tensor.item == (*first)->tensor.item) &&
               crosses_after(*next, birth))
            next++;
        const tt_vertices wave = {first, (size_t)(next - first)};
        const uint32_t last = next[-1]->round.birth;
        TT_EACH (member, wave)
            (*member)->round.wave_end = last;
        keep_sources(wave, last, false);
        if (!crosses)
            continue;
        if (waves && (*recent[0])->tensor.item != (*first)->tensor.item)
            waves = 0;
        tt_vertex **oldest = recent[waves < LINGERING_WAVES ? 0 : waves % LINGERING_WAVES];
        if (waves)
            keep_sources((tt_vertices){oldest, (size_t)(first - oldest)}, last, true);
        recent[waves++ % LINGERING_WAVES] = first;
    }
}

/* A pass that reads copies also takes those that were made for a later one. A new one's id is 0. */
static tt_status claim_later_copies(tt_plan *plan, tt_vertex *vertex) {
    if (!vertex->fetches || !vertex->decodes)
        return TT_OK;
    TT_TRY(tt_find_sources(plan, vertex));
    TT_EACH (source, vertex->round.sources)
        if (!(*source)->tensor.id || (*source)->tensor.id > vertex->tensor.id)
            TT_PUSH(&plan->arena, vertex->before, *source);
    return TT_OK;
}

tt_status tt_plan_group(tt_plan *plan) {
    tt_arena_release(&plan->round_arena);
    plan->leaders = (tt_vertices){0};
    TT_EACH (vertex, plan->vertices)
        TT_TRY(claim_later_copies(plan, *vertex));
    tt_vertices all = {0};
    plan->visit++;
    TT_RESERVE(&plan->arena, all, plan->vertices.count);
    TT_EACH (vertex, plan->vertices)
        TT_TRY(append_with_new(plan, &all, *vertex));
    plan->vertices = all;

    tt_map seen = {0};
    uint32_t passes = 0;
    TT_EACH (vertex, plan->vertices)
        TT_TRY((*vertex)->stored ? add_stored(plan, &seen, *vertex, &passes)
                                 : find_like(plan, &seen, *vertex, &(*vertex)->round.like));
    find_waves(plan);
    return TT_OK;
}
