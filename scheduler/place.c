/* Putting vertices on chips. Costs are in bytes of work on one chip. */
#include <math.h>

#include "scheduler/mapping.h"
#include "scheduler/plan.h"

enum {
    LINK_TOLL = 16,          /* a chip moves about this many bytes inside while its links to a neighbour move one */
    LATENCY_BYTES = 16 << 10 /* what a link could carry in the time that a hop takes */
};

static double bytes_of(const tt_vertex *vertex) {
    return (double)tt_padded_bytes(&vertex->tensor.type);
}

/* The steps of one node belong together. */
static double edge_bytes(const tt_vertex *source, const tt_vertex *reader) {
    enum { WITHIN_NODE = 1 << 10 };
    const double bytes = tt_does_maths(reader) ? bytes_of(source) : fmin(bytes_of(source), bytes_of(reader));
    return (bytes + LATENCY_BYTES) * (source->derived ? WITHIN_NODE : 1);
}

/* The problem has only the chips that are not disabled, numbered anew. */
typedef struct numbering {
    uint32_t chip[TT_MOST_CHIPS], number[TT_MOST_CHIPS];
} numbering;

static tt_status pose_chips(tt_plan *plan, tt_mapping *problem, numbering *chips) {
    const uint32_t all = plan->machine->chip_count;
    for (uint32_t chip = 0; chip < all; chip++) {
        chips->chip[problem->chips] = chip;
        chips->number[chip] = problem->chips;
        problem->chips += !plan->machine->chips[chip].disabled;
    }
    uint32_t *hops = NULL;
    TT_NEW(&plan->round_arena, hops, (size_t)problem->chips * problem->chips);
    for (uint32_t a = 0; a < problem->chips; a++)
        for (uint32_t b = 0; b < problem->chips; b++)
            hops[a * problem->chips + b] = plan->hops[chips->chip[a] * all + chips->chip[b]];
    problem->hops = hops;
    return TT_OK;
}

/* Poses the problem on the stored vertices alone. `numbers` gets each one's place in it. */
static tt_status pose(tt_plan *plan, tt_mapping *problem, const numbering *chips, uint32_t *numbers) {
    tt_arena *arena = &plan->round_arena;
    double *path_work = NULL;
    TT_NEW(arena, problem->work, plan->vertices.count);
    TT_NEW(arena, problem->chip, plan->vertices.count);
    TT_NEW(arena, path_work, plan->vertices.count);
    TT_EACH (next, plan->vertices) {
        tt_vertex *vertex = *next;
        if (!vertex->stored)
            continue;
        const uint32_t number = numbers[vertex->tensor.id] = problem->network.vertex_count++;
        problem->work[number] = bytes_of(vertex);
        problem->chip[number] = vertex->tensor.chip == TT_NONE ? TT_NONE : chips->number[vertex->tensor.chip];
        TT_TRY(tt_find_sources(plan, vertex));
        TT_EACH (source, vertex->round.sources) {
            const uint32_t from = numbers[(*source)->tensor.id];
            TT_PUSH(arena, problem->network.edges, (tt_edge){from, number, LINK_TOLL * edge_bytes(*source, vertex)});
            path_work[number] = fmax(path_work[number], path_work[from]);
        }
        path_work[number] += problem->work[number];
        problem->serial_work = fmax(problem->serial_work, path_work[number]);
    }
    return TT_OK;
}

/* A fused vertex takes the chip of one that uses it, in case it is stored after all. */
static void place_fused(tt_plan *plan) {
    for (size_t n = plan->vertices.count; n-- > 0;) {
        const tt_tensor *tensor = &plan->vertices.items[n]->tensor;
        for (uint32_t i = 0; i < tensor->input_count; i++)
            if (tensor->inputs[i]->chip == TT_NONE)
                tensor->inputs[i]->chip = tensor->chip;
    }
}

static bool has_unpinned(const tt_plan *plan) {
    bool found = false;
    TT_EACH (vertex, plan->vertices)
        found |= (*vertex)->stored && (*vertex)->tensor.chip == TT_NONE;
    return found;
}

tt_status tt_plan_place(tt_plan *plan) {
    tt_mapping problem = {0};
    numbering chips = {0};
    uint32_t *numbers = NULL;
    TT_TRY(pose_chips(plan, &problem, &chips));
    if (problem.chips > 1 && has_unpinned(plan)) {
        TT_NEW(&plan->round_arena, numbers, plan->vertices.count);
        TT_TRY(pose(plan, &problem, &chips, numbers));
        TT_TRY(tt_map_onto_chips(&problem, &plan->round_arena));
    }
    TT_EACH (vertex, plan->vertices)
        if ((*vertex)->stored && (*vertex)->tensor.chip == TT_NONE)
            (*vertex)->tensor.chip = chips.chip[numbers ? problem.chip[numbers[(*vertex)->tensor.id]] : 0];
    place_fused(plan);
    return TT_OK;
}
