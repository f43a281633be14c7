/* Where a move reads a block into the stage only for its work to take it out again, the work can take it from the
 * source, which cannot change before the move has ended. In the same way it can put its result where a write would. */
#include "hal/emulator/emulator.h"
#include "kernels/walk.h"

static tt_offset stride_of(const tt_loop *loop, bool result) {
    return result ? loop->to : loop->from;
}

/* The bytes of one point of the work, on one side. None for a tile's rows, as their pitch could not cross banks. */
static uint64_t point_bytes(const tt_step *work, bool result) {
    const tt_dtype type = result ? work->to_type : work->from_type;
    if (work->kind == TT_WRITE) /* of a relay */
        return work->size;
    if (work->kind == TT_COPY)
        return (uint64_t)work->size * tt_element_bytes(type);
    if (work->kind != TT_TILES || (result ? work->tiles.to_form : work->tiles.from_form) == TT_ROWS)
        return 0;
    return tt_tile_bytes(type, (uint32_t)work->tiles.height * work->tiles.width);
}

/* The bytes that a transfer moves; none unless each of its loops steps over all that lies inside it in the stage. */
static uint64_t nested_bytes(const tt_step *transfer, bool writes) {
    uint64_t extent = transfer->size, bytes = extent;
    for (const tt_loop *loop = transfer->loops; loop < transfer->loops + transfer->loop_count; loop++) {
        const tt_offset near = stride_of(loop, !writes);
        if (near.chunks || near.bytes < extent || !bytes || !loop->count)
            return 0;
        extent += (uint64_t)(loop->count - 1) * near.bytes;
        bytes *= loop->count;
    }
    return bytes;
}

/* Finds the work's strides beyond a nested transfer. Each of its loops must move within the transfer's run, or by whole
 * steps of one of its loops. */
static bool translate(const tt_step *work, const tt_step *transfer, bool writes, tt_offset *strides) {
    uint64_t bytes = point_bytes(work, writes), steps[TT_MOST_LOOPS] = {0};
    for (uint32_t i = 0; i < work->loop_count; i++) {
        const tt_offset near = strides[i] = stride_of(&work->loops[i], writes);
        const uint64_t more = (uint64_t)work->loops[i].count - 1;
        uint32_t level = transfer->loop_count;
        while (level && stride_of(&transfer->loops[level - 1], !writes).bytes > near.bytes)
            level--;
        if (near.chunks || !work->loops[i].count)
            return false;
        if (!level--) {
            bytes += more * near.bytes;
            continue;
        }
        const tt_loop *loop = &transfer->loops[level];
        const uint32_t pitch = stride_of(loop, !writes).bytes, times = near.bytes / pitch;
        steps[level] += more * times;
        if (near.bytes % pitch || steps[level] >= loop->count)
            return false;
        strides[i] = (tt_offset){times * stride_of(loop, writes).chunks, times * stride_of(loop, writes).bytes};
    }
    return bytes <= transfer->size;
}

/* Cuts in two each loop of the work that runs on from one loop of the transfer into the next. */
static void cut_loops(tt_step *work, const tt_step *transfer, bool writes) {
    for (uint32_t level = 0; level < transfer->loop_count; level++) {
        const uint32_t pitch = stride_of(&transfer->loops[level], !writes).bytes;
        for (uint32_t i = 0; i < work->loop_count && work->loop_count < TT_MOST_LOOPS; i++) {
            const tt_loop loop = work->loops[i];
            const uint32_t near = stride_of(&loop, writes).bytes;
            if (near >= pitch || (uint64_t)near * loop.count <= pitch || pitch % near || loop.count % (pitch / near))
                continue;
            const uint32_t inner = work->loops[i].count = pitch / near;
            for (uint32_t j = work->loop_count++; j > i + 1; j--)
                work->loops[j] = work->loops[j - 1];
            work->loops[i + 1] = (tt_loop){loop.count / inner,
                                           {inner * loop.from.chunks, inner * loop.from.bytes},
                                           {inner * loop.to.chunks, inner * loop.to.bytes}};
        }
    }
}

/* Gives the work the far strides of a transfer, if that makes the transfer needless. */
static bool absorb(tt_step *work, const tt_step *transfer) {
    const bool writes = transfer->kind == TT_WRITE;
    const uint64_t point = point_bytes(work, writes), moved = nested_bytes(transfer, writes);
    if (!point || !moved)
        return false;
    tt_offset strides[TT_MOST_LOOPS];
    cut_loops(work, transfer, writes);
    if ((writes && moved != point * tt_point_count(work->loops, work->loop_count)) ||
        !translate(work, transfer, writes, strides))
        return false;
    for (uint32_t i = 0; i < work->loop_count; i++)
        *(writes ? &work->loops[i].to : &work->loops[i].from) = strides[i];
    return true;
}

/* Whole tiles that only change to or from rows are copies of the rows of their faces, whose strides may cross banks. */
static void spell_out_faces(tt_step *work) {
    const tt_tiles *tiles = &work->tiles;
    if (work->kind != TT_TILES || work->from_type != work->to_type || tt_tiles_turn(tiles) ||
        tiles->from_form == tiles->to_form || tiles->rows < tiles->height || tiles->columns < tiles->width ||
        work->loop_count + 3 > TT_MOST_LOOPS)
        return;
    const uint32_t line = TT_FACE * tt_element_bytes(work->to_type), rows = (uint32_t)tt_min(tiles->height, TT_FACE);
    const tt_loop tilizing[] = {{tiles->width / TT_FACE, {0, line}, {0, rows * line}},
                                {rows, {0, work->size}, {0, line}},
                                {tiles->height / rows, {0, rows * work->size}, {0, tiles->width * line}}};
    for (const tt_loop *loop = tilizing; loop < tilizing + TT_COUNT(tilizing); loop++)
        if (loop->count > 1)
            work->loops[work->loop_count++] =
                tiles->from_form == TT_ROWS ? *loop : (tt_loop){loop->count, loop->to, loop->from};
    work->kind = TT_COPY;
    work->size = TT_FACE;
}

/* A fill whose write only repeats it can go wherever that does. */
static bool absorb_repeats(tt_step *fill, const tt_step *write) {
    const uint64_t element = tt_element_bytes(fill->to_type);
    bool repeats = fill->kind == TT_FILL && !fill->loop_count && write->size == fill->size * element;
    for (uint32_t i = 0; i < write->loop_count; i++)
        repeats &= !write->loops[i].from.bytes && !write->loops[i].from.chunks;
    for (uint32_t i = 0; i < write->loop_count && repeats; i++)
        fill->loops[fill->loop_count++] = write->loops[i];
    return repeats;
}

/* `streams` is by buffer. Without it, every transfer is left out that can be. */
static void open_bypass(tt_bypass *it, const tt_move *move, const bool *streams) {
    const tt_step *read = tt_first_step(move);
    it->work_step = read->kind == TT_READ && move->step_count > 1;
    const tt_step *work = it->work_step ? tt_next_step(read) : read, *write = tt_next_step(work);
    tt_step *direct = &it->work.step;
    *direct = *work;
    for (uint32_t i = 0; i < work->loop_count; i++)
        direct->loops[i] = work->loops[i];
    if (!streams && move->step_count > 1)
        spell_out_faces(direct);
    /* Single elements are likely a transposition, for which main memory is better met in the transfer's long runs. */
    const bool singles = streams && work->kind == TT_COPY && work->size == 1;
    it->skips_read = it->work_step && !(singles && streams[move->from.buffer]) && absorb(direct, read);
    it->skips_write = it->work_step + 2 == move->step_count && write->kind == TT_WRITE && !singles &&
                      (absorb_repeats(direct, write) || absorb(direct, write));
}

bool tt_bypass_all(const tt_move *move, tt_step_draft *direct) {
    tt_bypass it;
    open_bypass(&it, move, NULL);
    *direct = it.work;
    return it.skips_read + it.skips_write + 1 == move->step_count;
}

static const tt_place *place_at(tt_place *place, tt_place start, tt_offset at) {
    *place = (tt_place){start.nodes, start.banks, start.address + at.bytes, start.chunk + at.chunks, start.chunk_bytes};
    return place;
}

const tt_step *tt_bypass_stage(tt_agent *agent, const tt_step *step, const tt_place **from, const tt_place **to) {
    const tt_lane *lane = &agent->lane;
    const tt_move *move = (const tt_move *)lane->command;
    tt_bypass *it = &agent->bypass;
    if (!lane->item)
        open_bypass(it, move, agent->emulator->buffer_streams);
    if (lane->step != it->work_step)
        return (lane->step < it->work_step ? it->skips_read : it->skips_write) ? NULL : step;
    if (!it->skips_read && !it->skips_write)
        return step;
    const tt_offsets at = tt_point_at(move->loops, move->loop_count, lane->item - lane->step);
    if (it->skips_read)
        *from = place_at(&it->from, tt_move_from(move), at.from);
    if (it->skips_write)
        *to = place_at(&it->to, tt_move_to(move), at.to);
    return &it->work.step;
}
