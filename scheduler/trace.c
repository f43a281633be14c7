#include "scheduler/trace.h"

#include "kernels/number.h"
#include "scheduler/join.h"
#include "scheduler/tracer.h"
#include "scheduler/turn.h"

/* The most nests at one source. Past the first, storing a tensor on the way is the better plan. */
enum { FEW_NESTS = 1024, MOST_NESTS = 1 << 18 };

/* From `begin` to `end`, of the rows of each matrix and then of the columns. */
typedef struct box {
    uint32_t begin[2], end[2];
} box;

static void add_axis(tt_nest *nest, uint32_t coordinate, uint32_t begin, uint32_t end) {
    if (end - begin > 1) {
        tt_axis *axis = &nest->axes[nest->rank++];
        *axis = (tt_axis){end - begin};
        axis->step[TT_FROM + coordinate] = axis->step[TT_TO + coordinate] = 1;
    }
    nest->start[TT_FROM + coordinate] = nest->start[TT_TO + coordinate] = begin;
}

/* The elements of a box, with their index in both TT_FROM and TT_TO. A vector has a row index too. */
static tt_nests nests_of(const tt_tracer *t, box b) {
    const tt_type *type = &t->root->tensor.type;
    const uint32_t rank = (uint32_t)tt_max(type->rank, 2);
    tt_nests nests = {.limit = t->limit};
    tt_nest nest = {0};
    for (uint32_t d = 0; d < rank; d++) {
        const bool leading = d + 2 < rank;
        add_axis(&nest, d, leading ? 0 : b.begin[d + 2 - rank], leading ? type->shape[d] : b.end[d + 2 - rank]);
    }
    if (b.begin[0] < b.end[0] && b.begin[1] < b.end[1])
        tt_nests_add(&nests, &nest);
    return nests;
}

static void locate_in_array(const tt_window *window, uint32_t rank, tt_nests *nests, uint32_t first) {
    for (uint32_t d = 0; d < rank; d++)
        tt_nests_scale(nests, first + d, 1, window->start[d]);
    tt_nests_flatten(nests, first, window->shape, rank);
}

static tt_status fill_padding(tt_tracer *t, box b) {
    tt_nests nests = nests_of(t, b);
    tt_layout_view_index(t->region.layout, &nests, TT_TO);
    return tt_leaf_fill(&t->region, tt_padding_bits(&t->region.layout->type), &nests);
}

/* ---- The walk. TT_FROM is an index into the vertex or, with `flat`, a row-major position in it. ---- */

static tt_status walk_through(tt_tracer *t, const tt_vertex *vertex, tt_nests *nests, bool flat);

tt_status tt_walk_to(tt_tracer *t, tt_vertex *vertex, tt_nests *nests, bool flat) {
    if (!nests->count || nests->state)
        return tt_region_finish(&t->region, nests);
    if (!vertex->stored)
        return walk_through(t, vertex, nests, flat);
    const tt_vertex *source = tt_source_for(t->root, vertex);
    if (!flat && source->tensor.type.rank == 1)
        tt_nests_fold(nests, TT_FROM + 1, TT_FROM, 1);
    (flat ? tt_layout_view_position : tt_layout_view_index)(&tt_storage_of(source)->layout, nests, TT_FROM);
    return t->operands ? tt_reach_operand(t, source, nests) : tt_leaf_read(&t->region, source, nests);
}

static tt_status walk_map(tt_tracer *t, const tt_vertex *vertex, const tt_nests *nests) {
    const tt_tensor *tensor = &vertex->tensor;
    for (uint32_t i = 0; i < tensor->input_count + tensor->op->fills && !t->region.obstacles.too_many_pieces; i++) {
        tt_nests part = tt_nests_clone(nests);
        tensor->op->map(tensor, i, &part);
        if (i < tensor->input_count) {
            TT_TRY(tt_walk_to(t, tt_input(vertex, i), &part, false));
        } else if (t->operands) {
            TT_TRY(tt_refuse_operand(t, &part));
        } else {
            const uint32_t bits = tt_constant_bits(tensor->arguments.fill, tensor->type.dtype);
            TT_TRY(tt_leaf_fill(&t->region, tt_convert(bits, tensor->type.dtype, t->root->tensor.type.dtype), &part));
        }
    }
    return TT_OK;
}

static tt_status walk_through(tt_tracer *t, const tt_vertex *vertex, tt_nests *nests, bool flat) {
    const tt_type *type = &vertex->tensor.type;
    if (!vertex->tensor.op) {
        locate_in_array(t->window, type->rank, nests, TT_FROM);
        return tt_leaf_read(&t->region, NULL, nests);
    }
    if (tt_does_maths(vertex)) {
        if (!flat)
            tt_nests_flatten(nests, TT_FROM, type->shape, type->rank);
        return tt_walk_maths(t, (tt_vertex *)vertex, nests);
    }
    if (!vertex->tensor.op->map) {
        const bool reshapes = !tt_same_shape(type, &tt_input(vertex, 0)->tensor.type);
        if (reshapes && !flat)
            tt_nests_flatten(nests, TT_FROM, type->shape, type->rank);
        return tt_walk_to(t, tt_input(vertex, 0), nests, flat || reshapes);
    }
    if (flat)
        tt_nests_unflatten(nests, TT_FROM, type->shape, type->rank);
    tt_status status = walk_map(t, vertex, nests);
    if (status) {
        tt_nests_free(nests);
        return status;
    }
    return tt_region_finish(&t->region, nests);
}

/* ---- Regions ---- */

static tt_status walk_box(tt_tracer *t, box b) {
    tt_nests nests = nests_of(t, b);
    if (t->root->tensor.type.rank == 1)
        tt_nests_fold(&nests, TT_FROM, TT_FROM + 1, 1);
    tt_layout_view_index(t->region.layout, &nests, TT_TO);
    return walk_through(t, t->root, &nests, false);
}

/* A tile on an edge is written whole, with its padding, or else by elements and with a fill for the rest. */
static tt_status trace_tiles(tt_tracer *t, box values, box whole) {
    tt_region *region = &t->region;
    const tt_type *type = &region->layout->type;
    const size_t pieces = region->pieces->count, tasks = t->tasks ? t->tasks->count : 0;
    region->rows = (uint32_t)tt_min(values.end[0] - values.begin[0], type->tile_height);
    region->columns = (uint32_t)tt_min(values.end[1] - values.begin[1], type->tile_width);
    region->by_elements = region->has_elements = false;
    if (!region->rows || !region->columns)
        return TT_OK;
    TT_TRY(walk_box(t, values));
    if (!region->has_elements || (region->rows == type->tile_height && region->columns == type->tile_width))
        return TT_OK;
    region->pieces->count = pieces;
    if (t->tasks)
        t->tasks->count = tasks;
    region->by_elements = true;
    TT_TRY(walk_box(t, values));
    TT_TRY(fill_padding(t, (box){{values.begin[0], values.end[1]}, {values.end[0], whole.end[1]}}));
    return fill_padding(t, (box){{values.end[0], values.begin[1]}, {whole.end[0], whole.end[1]}});
}

static tt_status trace_result(tt_tracer *t) {
    const tt_layout *layout = t->region.layout = &tt_storage_of(t->root)->layout;
    const tt_type *type = &layout->type;
    const uint32_t height = tt_height(type), width = tt_width(type);
    if (!tt_is_tiled(type)) {
        TT_TRY(walk_box(t, (box){{0, 0}, {height, width}}));
        /* Only a dump of the pages can see what pads a row to whole shards. */
        const uint32_t padded = (uint32_t)tt_round_up(width, layout->page_width);
        return t->root->round.death == TT_NONE ? fill_padding(t, (box){{0, width}, {height, padded}}) : TT_OK;
    }
    const uint32_t rows[] = {0, height - height % type->tile_height, height, tt_padded_height(type)};
    const uint32_t columns[] = {0, width - width % type->tile_width, width, tt_padded_width(type)};
    for (size_t r = 0; r < 2; r++)
        for (size_t c = 0; c < 2; c++)
            TT_TRY(trace_tiles(t, (box){{rows[r], columns[c]}, {rows[r + 1], columns[c + 1]}},
                               (box){{rows[r], columns[c]}, {rows[2 * r + 1], columns[2 * c + 1]}}));
    return TT_OK;
}

/* Short runs do, and so do untilized rows that each go to another bank. */
static bool makes_small_packets(const tt_piece *piece) {
    enum { SMALL_RUN = 128 };
    if (piece->kind == TT_TILES)
        return piece->tiles.to_form == TT_ROWS && piece->pitch.chunks;
    return !(tt_piece_is_plain(piece) && tt_piece_is_aligned(piece, TT_NOC_ALIGNMENT) &&
             tt_piece_run(piece) >= SMALL_RUN);
}

/* Small packets waste the links, and the few cores that feed the links are too few to copy by themselves. */
static bool is_slow_transfer(const tt_plan *plan, const tt_vertex *leader, const tt_pieces *pieces) {
    enum { SMALL_WORK = 32 << 10 };
    uint64_t awkward = 0;
    TT_EACH (next, *pieces) {
        const tt_piece *piece = *next;
        if (!piece->source)
            continue;
        const tt_bits own = tt_bits_of(piece->source->tensor.chip);
        if (tt_bits_within(&leader->round.chips, &own))
            continue;
        if (leader->tensor.workers.count)
            return true;
        awkward += makes_small_packets(piece) ? tt_piece_weight(plan, piece) : 0;
    }
    return awkward > SMALL_WORK;
}

tt_status tt_trace_pass(const tt_plan *plan, const tt_vertex *leader, tt_arena *arena, tt_pieces *pieces,
                        tt_tasks *tasks, tt_obstacles *obstacles) {
    tt_tracer t = {leader, leader->unbounded ? MOST_NESTS : FEW_NESTS, {arena, pieces}, tasks};
    TT_TRY(trace_result(&t));
    *obstacles = t.region.obstacles;
    obstacles->slow_transfer |= !leader->fetches && !leader->fetched && is_slow_transfer(plan, leader, pieces);
    obstacles->slow_turn = tt_turns_slowly(leader, pieces);
    return tt_is_obstructed(obstacles) ? TT_OK : tt_join_pieces(leader, arena, pieces);
}

/* ---- The host ---- */

static tt_status check_host_trace(const tt_tracer *t) {
    const tt_obstacles *found = &t->region.obstacles;
    if (found->too_many_pieces)
        return tt_error(TT_NO_ROOM, "its shards cut it into too many pieces; use shards that hold whole matrices");
    return found->ragged_source || found->ragged_result ? tt_error(TT_INTERNAL, "a host transfer splits a tile")
                                                        : TT_OK;
}

tt_status tt_trace_upload(const tt_vertex *input, const tt_window *window, tt_arena *arena, tt_pieces *pieces) {
    tt_tracer t = {input, MOST_NESTS, {arena, pieces}, .window = window};
    TT_TRY(trace_result(&t));
    return check_host_trace(&t);
}

tt_status tt_trace_download(const tt_vertex *output, const tt_window *window, tt_arena *arena, tt_pieces *pieces) {
    const tt_type *type = &output->tensor.type;
    tt_tracer t = {output, MOST_NESTS, {arena, pieces}};
    tt_nests nests = nests_of(&t, (box){{0, 0}, {tt_height(type), tt_width(type)}});
    if (type->rank == 1)
        tt_nests_fold(&nests, TT_TO, TT_TO + 1, 1);
    locate_in_array(window, type->rank, &nests, TT_TO);
    tt_layout_view_index(&tt_storage_of(output)->layout, &nests, TT_FROM);
    TT_TRY(tt_leaf_read(&t.region, output, &nests));
    return check_host_trace(&t);
}

tt_status tt_trace_pages(const tt_vertex *output, const tt_window *window, tt_arena *arena, tt_pieces *pieces) {
    const tt_layout *layout = &tt_storage_of(output)->layout;
    (void)window;
    tt_nest nest = {0};
    for (uint32_t d = layout->rank, pages = 1; d-- > 0;) {
        const uint32_t page = d + 1 == layout->rank   ? layout->page_width
                              : d + 2 == layout->rank ? layout->page_height
                                                      : 1;
        tt_axis axis = {(uint32_t)tt_ceil_div(layout->view[d], page)};
        axis.step[TT_FROM + d] = page;
        axis.step[TT_TO + TT_CHUNK] = pages;
        pages *= axis.count;
        if (axis.count > 1)
            nest.axes[nest.rank++] = axis;
    }
    tt_tracer t = {output, MOST_NESTS, {arena, pieces}};
    tt_nests nests = {.limit = t.limit};
    tt_nests_add(&nests, &nest);
    TT_TRY(tt_leaf_pages(&t.region, output, &nests));
    return check_host_trace(&t);
}
