#include "scheduler/turn.h"

#include "graph/ops/ops.h"
#include "scheduler/revise.h"

enum {
    FEWEST_ELEMENTS = 512, /* take a core about as long as two more passes would */
    MOST_PADDING = 4       /* times the larger of the permutation's input and result */
};

/* The steps' orders are those of the result's dimensions, but for the last two. */
typedef struct turn {
    tt_vertex *vertex, *input;
    uint32_t rank;
    uint32_t before[TT_MAX_RANK]; /* the input's dimensions: the others, the result's last, and its own last */
    bool gathers, scatters;       /* it needs a step in front of the turn, and one behind */
} turn;

static tt_type step_type(const turn *it, bool turned) {
    tt_type type = it->input->tensor.type;
    type.tile_height = type.tile_width = TT_TILE;
    type.transposed = false;
    if (tt_is_block_float(type.dtype)) {
        type.dtype = TT_BFLOAT16;
        type.pad_value = 0;
    }
    for (uint32_t d = 0; d < it->rank; d++)
        type.shape[d] =
            it->input->tensor.type.shape[it->before[turned && d + 2 >= it->rank ? 2 * it->rank - 3 - d : d]];
    return type;
}

/* The packer writes whole rows of faces, and pads nothing. */
static bool takes_turned_tiles(const tt_type *result, const tt_type *step) {
    if (!tt_is_tiled(result))
        return tt_width(result) % TT_FACE == 0;
    return tt_same_tiles(result, step) && result->pad_value == step->pad_value;
}

static bool describe_turn(tt_vertex *vertex, turn *it) {
    const tt_tensor *tensor = &vertex->tensor;
    const uint32_t rank = tensor->type.rank, *order = tensor->arguments.step;
    if (tensor->op->map != tt_permute_map || order[rank - 1] == rank - 1 || tt_element_bytes(tensor->type.dtype) > 2)
        return false;
    *it = (turn){vertex, tt_input(vertex, 0), rank};
    uint32_t others = 0;
    for (uint32_t d = 0; d + 1 < rank; d++)
        if (order[d] != rank - 1)
            it->before[others++] = order[d];
    it->before[rank - 2] = order[rank - 1];
    it->before[rank - 1] = rank - 1;
    const tt_type *input = &it->input->tensor.type, step = step_type(it, false);
    it->gathers = input->tile_height != TT_TILE || input->tile_width != TT_TILE || order[rank - 1] != rank - 2;
    it->scatters = order[rank - 2] != rank - 1 || !takes_turned_tiles(&tensor->type, &step);
    tt_status fault = tt_type_check(&step);
    const bool fits = !fault && tt_padded_bytes(&step) <=
                                    MOST_PADDING * tt_max(tt_padded_bytes(input), tt_padded_bytes(&tensor->type));
    tt_status_free(fault);
    return fits && (it->gathers || it->scatters || !it->input->stored || !vertex->stored);
}

/* The first permutation in the pass that is not yet a pass of whole tiles by itself. */
static bool find_turn(tt_vertex *vertex, turn *it) {
    bool found = describe_turn(vertex, it);
    for (uint32_t i = 0; i < vertex->tensor.input_count && !found; i++)
        found = !tt_input(vertex, i)->stored && find_turn(tt_input(vertex, i), it);
    return found;
}

static bool is_transposition(const tt_piece *piece) {
    bool along[TT_SIDES] = {false, false};
    for (const tt_loop *loop = piece->loops; loop < piece->loops + piece->rank; loop++) {
        const bool from = !loop->from.chunks && loop->from.bytes == piece->units[TT_SOURCE];
        const bool to = !loop->to.chunks && loop->to.bytes == piece->units[TT_RESULT];
        if (from && to)
            return false;
        along[TT_SOURCE] |= from;
        along[TT_RESULT] |= to;
    }
    return piece->kind == TT_COPY && along[TT_SOURCE] && along[TT_RESULT];
}

bool tt_turns_slowly(const tt_vertex *leader, const tt_pieces *pieces) {
    uint64_t elements = 0;
    TT_EACH (piece, *pieces)
        elements += is_transposition(*piece) ? tt_point_count((*piece)->loops, (*piece)->rank) : 0;
    turn it;
    return elements >= FEWEST_ELEMENTS && find_turn((tt_vertex *)leader, &it);
}

/* Puts a stored permutation between the vertex and its input. The vertex is left with the rest of its own. */
static tt_status add_step(tt_plan *plan, const turn *it, const tt_type *type, const uint32_t *order, const char *work,
                          const char *role) {
    tt_vertex *step = NULL;
    tt_tensor *tensor = &it->vertex->tensor;
    TT_TRY(tt_add_copy(plan, it->vertex, it->input, type, work, role, &step));
    step->tensor.op = &tt_op_permute;
    uint32_t place[TT_MAX_RANK];
    for (uint32_t d = 0; d < it->rank; d++) {
        step->tensor.arguments.step[d] = order[d];
        place[order[d]] = d;
    }
    for (uint32_t d = 0; d < it->rank; d++)
        tensor->arguments.step[d] = place[tensor->arguments.step[d]];
    TT_NEW(&plan->arena, tensor->inputs, 1);
    tensor->inputs[0] = &step->tensor;
    return TT_OK;
}

tt_status tt_turn_by_tiles(tt_plan *plan, tt_vertex *vertex) {
    turn it;
    if (!find_turn(vertex, &it)) /* A pass that shares it has been revised. */
        return TT_OK;
    /* The few cores that feed the links should only send. */
    TT_EACH (source, vertex->round.sources)
        it.input->stored |= (*source)->tensor.chip != it.input->tensor.chip;
    if (!describe_turn(it.vertex, &it))
        return TT_OK;
    if (it.gathers) {
        const tt_type type = step_type(&it, false);
        TT_TRY(add_step(plan, &it, &type, it.before, "gather tiles to transpose", "in tiles to transpose"));
        if (!it.scatters || !describe_turn(it.vertex, &it))
            return TT_OK;
    }
    if (it.scatters) {
        const tt_type type = step_type(&it, true);
        it.before[it.rank - 1] = it.rank - 2;
        it.before[it.rank - 2] = it.rank - 1;
        return add_step(plan, &it, &type, it.before, "transpose tiles", "in transposed tiles");
    }
    (it.input->stored ? it.vertex : it.input)->stored = true;
    return TT_OK;
}
