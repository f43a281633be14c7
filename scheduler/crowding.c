#include "scheduler/crowding.h"

#include <math.h>

#include "hal/access.h"
#include "hal/work.h"
#include "scheduler/loads.h"
#include "scheduler/piece.h"
#include "scheduler/revise.h"

enum {
    PASS_CYCLES =
        500, /* of a crowded link, which moves at about half its rate: as long as one more pass takes to start */
    SMALLEST = 128 << 10,   /* bytes of a pass that could take longer than that, */
    LARGEST = 48 << 20,     /* that L1 may have room for, */
    PER_PASS = 8 << 10,     /* and for each pass of the plan */
    LINKS_ACROSS = 16,      /* as which a whole chip's links serve traffic that is well steered */
    SLOW_CONVERSION = 8000, /* cycles of one core */
    MOST_GROWTH = 2         /* of a stored vertex over the result */
};

/* What the coprocessors' lanes read, or write. */
typedef struct traffic {
    tt_loads loads;
    tt_bits cores;
    float bytes, at_node[TT_NODES];
} traffic;

static void add_end(traffic *t, uint32_t core, const tt_move *move, const tt_step *step, uint32_t blocks,
                    const tt_bits *touched) {
    const bool reads = step->kind == TT_READ;
    const tt_place far = reads ? tt_move_from(move) : tt_move_to(move);
    const float bytes = (float)(tt_step_bytes(step) * blocks) / (float)tt_bits_count(touched);
    for (const uint8_t *node = far.nodes; node < far.nodes + far.banks; node++) {
        if (*node == core || !tt_bits_has(touched, tt_memory_node(*node)))
            continue;
        tt_haul_add(&t->loads, &(tt_haul){0, reads ? *node : core, reads ? core : *node, reads, bytes}, 1);
        t->at_node[tt_memory_node(*node)] += bytes;
        t->at_node[core] += bytes;
        t->bytes += bytes;
        tt_bits_add(&t->cores, core);
    }
}

static void add_move(traffic *sides, uint32_t core, const tt_move *move) {
    tt_access accesses[TT_MOST_ACCESSES];
    const uint32_t count = tt_command_accesses(&move->command, core, accesses);
    const tt_step *step = tt_first_step(move);
    for (uint32_t i = 0; i < move->step_count; i++, step = tt_next_step(step))
        if (step->kind == TT_READ || step->kind == TT_WRITE)
            add_end(&sides[step->kind == TT_READ ? TT_SOURCE : TT_RESULT], core, move, step,
                    tt_point_count(move->loops, move->loop_count),
                    &accesses[step->kind == TT_READ ? 0 : count - 1].nodes);
}

static bool uses_coprocessor(const tt_move *move) {
    const tt_step *first = tt_first_step(move);
    return tt_step_uses_tensix(first) || (move->step_count > 1 && tt_step_uses_tensix(tt_next_step(first)));
}

static void add_job(traffic *sides, const tt_job *job, uint32_t pass) {
    TT_EACH_COMMAND (command, job->moves) {
        const tt_move *move = (const tt_move *)command;
        const tt_compute *compute = (const tt_compute *)command;
        if (command->opcode == TT_MOVE && move->pass == pass && uses_coprocessor(move))
            add_move(sides, job->lane->node, move);
        if (command->opcode != TT_COMPUTE || compute->pass != pass)
            continue;
        move = tt_first_feed(compute);
        for (uint32_t i = 0; i <= compute->math.operand_count; i++, move = tt_next_feed(move))
            add_move(sides, job->lane->node, move);
    }
}

/* Whether the busiest link takes longer than a pass of its own would. */
static bool is_crowded(const traffic *t) {
    const tt_costs *costs = t->loads.costs;
    float busiest = 0, steered = t->bytes / (float)(LINKS_ACROSS * costs->link_rate);
    for (uint32_t i = 0; i < TT_NOC_LINKS; i++)
        busiest = fmaxf(busiest, t->loads.links[i]);
    for (uint32_t node = 0; node < TT_NODES; node++)
        steered = fmaxf(steered,
                        t->at_node[node] / (float)(tt_is_dram(node) ? costs->dram_rate : TT_NOCS * costs->link_rate));
    return busiest > steered + PASS_CYCLES;
}

static bool converts_on_core(const tt_job *job, uint32_t pass, const tt_costs *costs) {
    uint64_t cycles = 0;
    TT_EACH_COMMAND (command, job->moves) {
        const tt_move *move = (const tt_move *)command;
        if (command->opcode != TT_MOVE || move->pass != pass)
            continue;
        const tt_step *step = tt_first_step(move);
        for (uint32_t i = 0; i < move->step_count; i++, step = tt_next_step(step))
            if (step->from_type != step->to_type && !tt_step_uses_tensix(step))
                cycles += tt_local_cycles(costs, step, 0) * tt_point_count(move->loops, move->loop_count);
    }
    return cycles > SLOW_CONVERSION;
}

/* Small shards of the result leave the maths with tiles of a few rows, which each take as long as a full one. */
static bool has_crumbs_of_maths(const tt_job *job, uint32_t pass) {
    enum { CRUMBS = 5 };
    uint32_t crumbs = 0;
    TT_EACH_COMMAND (command, job->moves) {
        const tt_compute *compute = (const tt_compute *)command;
        if (command->opcode == TT_COMPUTE && compute->pass == pass && compute->math.rows > 1 &&
            compute->math.rows < TT_FACE && tt_result_feed(compute)->to.banks > 1)
            crumbs += tt_math_result_tiles(&compute->math);
    }
    return crumbs >= CRUMBS;
}

/* ---- What to store ---- */

typedef struct finder {
    tt_plan *plan;
    tt_vertex *root;
    tt_vertices *found;
} finder;

static bool has_work(const tt_vertex *vertex);

/* A node counts with its steps. */
static bool is_work(const tt_vertex *vertex) {
    const tt_type *type = &vertex->tensor.type, *input = &vertex->tensor.inputs[0]->type;
    return tt_does_maths(vertex) || type->dtype != input->dtype || !tt_same_tiles(type, input) ||
           (tt_input(vertex, 0)->derived && has_work(tt_input(vertex, 0)));
}

/* Above the pass's own tensors. In DRAM it would gain nothing. */
static bool has_room(const finder *f, const tt_vertex *vertex) {
    const tt_vertices sources = f->root->round.sources;
    uint64_t top = f->plan->l1_base + f->plan->reserve;
    for (size_t i = 0; i <= sources.count; i++) {
        const tt_storage *storage = tt_storage_of(i < sources.count ? sources.items[i] : f->root);
        top = storage->config.buffer_type == TT_L1 ? tt_max(top, storage->address + storage->bytes) : top;
    }
    return top + tt_padded_bytes(&vertex->tensor.type) / tt_plan_workers(f->plan) * 5 / 4 <
           f->plan->machine->arch->l1_bytes;
}

static tt_status store(const finder *f, tt_vertex *vertex) {
    if (has_room(f, vertex) && !vertex->derived && vertex->tensor.chip == f->root->tensor.chip &&
        tt_element_count(&vertex->tensor.type) <= (uint64_t)MOST_GROWTH * tt_element_count(&f->root->tensor.type))
        TT_PUSH(&f->plan->round_arena, *f->found, vertex);
    return TT_OK;
}

/* The last work on each path, so that the moves after it are a pass of their own. */
static tt_status store_work(const finder *f, const tt_vertex *vertex) {
    for (uint32_t i = 0; i < vertex->tensor.input_count; i++) {
        tt_vertex *input = tt_input(vertex, i);
        if (!input->stored)
            TT_TRY(is_work(input) ? store(f, input) : store_work(f, input));
    }
    return TT_OK;
}

static bool has_work(const tt_vertex *vertex) {
    bool found = !vertex->stored && is_work(vertex);
    for (uint32_t i = 0; i < vertex->tensor.input_count && !vertex->stored && !found; i++)
        found = has_work(tt_input(vertex, i));
    return found;
}

/* The moves in front of the first work on each path. */
static tt_status store_moves(const finder *f, const tt_vertex *vertex) {
    for (uint32_t i = 0; i < vertex->tensor.input_count; i++) {
        tt_vertex *input = tt_input(vertex, i);
        if (has_work(input))
            TT_TRY(store_moves(f, input));
        else if (!input->stored && is_work(vertex))
            TT_TRY(store(f, input));
    }
    return TT_OK;
}

/* By itself, a conversion to tiles has whole ones to give the coprocessor. */
static tt_status isolate_conversions(const finder *f) {
    TT_EACH (next, f->root->round.fused) {
        tt_vertex *vertex = *next, *input = tt_input(vertex, 0);
        const tt_type *type = &vertex->tensor.type, *from = &input->tensor.type;
        if (tt_does_maths(vertex) || type->dtype == from->dtype || !tt_is_tiled(type) || !tt_is_float(type->dtype) ||
            !tt_is_float(from->dtype))
            continue;
        if (!vertex->stored)
            TT_TRY(store(f, vertex));
        if (!input->stored)
            TT_TRY(store(f, input));
    }
    return TT_OK;
}

static tt_status find_slow_conversions(tt_work *work, tt_vertex *leader, tt_vertices *better_stored) {
    bool converts = false, slow = false;
    TT_EACH (source, leader->round.sources)
        converts |= (*source)->tensor.type.dtype != leader->tensor.type.dtype;
    for (size_t i = 0; i < work->open.count && converts && !slow && !leader->fetches && !leader->decodes; i++)
        slow = converts_on_core(work->open.items[i], leader->round.birth - 1, tt_costs_of(work->plan->machine->arch));
    for (tt_vertex *twin = leader; twin && slow; twin = twin->round.next_twin)
        TT_TRY(isolate_conversions(&(finder){work->plan, twin, better_stored}));
    return TT_OK;
}

static tt_status find_crumbs(tt_work *work, tt_vertex *leader, tt_vertices *better_stored) {
    bool found = false;
    for (size_t i = 0; i < work->open.count && !found && !leader->fetches; i++)
        found = has_crumbs_of_maths(work->open.items[i], leader->round.birth - 1);
    for (tt_vertex *twin = leader; twin && found && !is_work(leader); twin = twin->round.next_twin)
        TT_TRY(store_work(&(finder){work->plan, twin, better_stored}, twin));
    return TT_OK;
}

static tt_status relieve(const finder *f, bool before, bool after) {
    const size_t known = f->found->count;
    if (f->root->fetches) {
        if (after && has_room(f, f->root) && !tt_has_owners(tt_storage_of(f->root)))
            TT_PUSH(&f->plan->round_arena, *f->found, f->root);
        return TT_OK;
    }
    if (before)
        TT_TRY(store_moves(f, f->root));
    return after && f->found->count == known && !is_work(f->root) ? store_work(f, f->root) : TT_OK;
}

static tt_status find_crowded_links(tt_work *work, tt_vertex *leader, tt_vertices *better_stored) {
    tt_plan *plan = work->plan;
    const uint64_t bytes = tt_padded_bytes(&leader->tensor.type);
    if (bytes > LARGEST || bytes < tt_max(SMALLEST, (uint64_t)PER_PASS * plan->leaders.count))
        return TT_OK;
    traffic sides[TT_SIDES] = {0};
    for (int side = 0; side < TT_SIDES; side++)
        tt_loads_start(&sides[side].loads, plan->machine, leader->tensor.chip);
    TT_EACH (job, work->open)
        if ((*job)->lane->chip == leader->tensor.chip)
            add_job(sides, *job, leader->round.birth - 1);
    float sources = 0;
    TT_EACH (source, leader->round.sources)
        sources += (float)tt_padded_bytes(&(*source)->tensor.type);
    /* Work that is stored reads its sources only once. */
    const bool reads = is_crowded(&sides[TT_SOURCE]), rereads = reads && sides[TT_SOURCE].bytes > 1.5F * sources;
    /* Moves that are stored take the work to more cores. */
    const bool writes = is_crowded(&sides[TT_RESULT]);
    const bool few = writes && 3 * tt_bits_count(&sides[TT_RESULT].cores) <= tt_plan_workers(plan);
    for (tt_vertex *twin = leader; twin; twin = twin->round.next_twin)
        TT_TRY(relieve(&(finder){plan, twin, better_stored}, reads || few, rereads || writes));
    return TT_OK;
}

tt_status tt_find_crowding(tt_work *work, tt_vertex *leader, tt_vertices *better_stored) {
    if (leader->round.fused.count < 2)
        return TT_OK;
    TT_TRY(find_slow_conversions(work, leader, better_stored));
    TT_TRY(find_crumbs(work, leader, better_stored));
    return find_crowded_links(work, leader, better_stored);
}

/* A pass that fetches stays whole, as no other would read its copies, and its result is copied. */
tt_status tt_relieve_crowding(tt_plan *plan, tt_vertices better_stored) {
    TT_EACH (next, better_stored) {
        tt_vertex *vertex = *next;
        if (vertex->fetches)
            TT_TRY(tt_hand_over(plan, vertex, &vertex->tensor.type, "copy by both NoCs", "as computed"));
        vertex->stored = true;
    }
    return TT_OK;
}
