#include "scheduler/piece.h"

#include <string.h>

#include "hal/timing/costs.h"
#include "kernels/tensix.h"

static uint32_t drop_loop(tt_loop *loops, uint32_t count, uint32_t index) {
    memmove(loops + index, loops + index + 1, (count - index - 1) * sizeof *loops);
    return count - 1;
}

bool tt_stride_follows(tt_offset inner, uint64_t count, tt_offset outer) {
    return outer.chunks == inner.chunks * count && outer.bytes == inner.bytes * count;
}

uint32_t tt_loops_merge(tt_loop *loops, uint32_t count) {
    for (uint32_t a = 0; a < count; a++) {
        for (uint32_t b = 0; b < count; b++) {
            const uint64_t times = loops[a].count;
            if (a != b && tt_stride_follows(loops[a].from, times, loops[b].from) &&
                tt_stride_follows(loops[a].to, times, loops[b].to) && times * loops[b].count <= UINT32_MAX) {
                loops[a].count *= loops[b].count;
                return tt_loops_merge(loops, drop_loop(loops, count, b));
            }
        }
    }
    return count;
}

static uint64_t length(const tt_loop *loop, tt_side side) {
    return tt_stride_length(tt_stride_of(loop, side));
}

void tt_loops_sort(tt_loop *loops, uint32_t count, tt_side side) {
    for (uint32_t i = 1; i < count; i++) {
        const tt_loop loop = loops[i];
        uint32_t at = i;
        for (; at && length(&loops[at - 1], side) > length(&loop, side); at--)
            loops[at] = loops[at - 1];
        loops[at] = loop;
    }
}

static size_t used_bytes(const tt_piece *piece) {
    return offsetof(tt_piece, loops) + piece->rank * sizeof(tt_loop);
}

void tt_piece_copy(tt_piece *to, const tt_piece *from) {
    memcpy(to, from, used_bytes(from));
}

tt_piece *tt_piece_keep(tt_arena *arena, const tt_piece *piece) {
    return tt_arena_copy(arena, piece, used_bytes(piece));
}

uint64_t tt_piece_bytes(const tt_piece *piece) {
    uint64_t bytes = (uint64_t)piece->units[TT_RESULT] * tt_piece_rows(piece, TT_RESULT);
    for (uint32_t i = 0; i < piece->rank; i++)
        bytes *= piece->loops[i].count;
    return bytes;
}

void tt_piece_cut(tt_piece *part, const tt_piece *piece, uint32_t loop, uint32_t first, uint32_t count) {
    if (part != piece)
        tt_piece_copy(part, piece);
    tt_advance(&part->start, &part->loops[loop], first);
    part->loops[loop].count = count;
    if (count == 1)
        part->rank = drop_loop(part->loops, part->rank, loop);
}

void tt_piece_tidy(tt_piece *piece, tt_side side) {
    piece->rank = tt_loops_merge(piece->loops, piece->rank);
    tt_loops_sort(piece->loops, piece->rank, side);
}

static bool is_run(const tt_piece *piece, const tt_loop *loop) {
    return !loop->from.chunks && !loop->to.chunks && loop->from.bytes == piece->units[TT_SOURCE] &&
           loop->to.bytes == piece->units[TT_RESULT];
}

uint64_t tt_piece_run(const tt_piece *piece) {
    for (uint32_t i = 0; i < piece->rank; i++)
        if (is_run(piece, &piece->loops[i]))
            return (uint64_t)piece->units[TT_RESULT] * piece->loops[i].count;
    return piece->units[TT_RESULT];
}

bool tt_piece_is_aligned(const tt_piece *piece, uint32_t alignment) {
    uint32_t differences = piece->start.from.bytes - piece->start.to.bytes;
    for (uint32_t i = 0; i < piece->rank; i++)
        differences |= piece->loops[i].from.bytes - piece->loops[i].to.bytes;
    return differences % alignment == 0;
}

/* Roughly; 0 for what the NoC does. */
static uint64_t local_cycles(const tt_plan *plan, const tt_piece *piece) {
    if (piece->kind == TT_FILL || (tt_piece_is_plain(piece) && tt_piece_is_aligned(piece, TT_NOC_ALIGNMENT)))
        return 0;
    const tt_costs *costs = tt_costs_of(plan->machine->arch);
    uint64_t points = 1;
    uint32_t run = 1, addresses = piece->start.from.bytes | piece->start.to.bytes;
    for (const tt_loop *loop = piece->loops; loop < piece->loops + piece->rank; loop++) {
        if (piece->kind == TT_COPY && is_run(piece, loop)) {
            run = loop->count;
            continue;
        }
        points *= loop->count;
        addresses |= loop->from.bytes | loop->to.bytes;
    }
    tt_step one = {(uint8_t)piece->kind,
                   0,
                   (uint8_t)piece->types[TT_SOURCE],
                   (uint8_t)piece->types[TT_RESULT],
                   piece->kind == TT_TILES ? piece->pitch.bytes : run,
                   .tiles = piece->tiles};
    if (piece->kind == TT_TILES)
        tt_tensix_choose_block(&one, addresses % TT_NOC_ALIGNMENT == 0);
    return points * (tt_local_cycles(costs, &one, addresses) - (tt_step_uses_tensix(&one) ? costs->job : 0));
}

uint64_t tt_piece_weight(const tt_plan *plan, const tt_piece *piece) {
    enum { BYTES_PER_CYCLE = 4 }; /* so that a share of bytes that is worth a command is worth a staged one in cycles */
    return tt_max(tt_piece_bytes(piece), BYTES_PER_CYCLE * local_cycles(plan, piece));
}

bool tt_stride_settle(tt_offset *stride, const tt_storage *storage) {
    if (stride->chunks % storage->banks == 0)
        *stride =
            (tt_offset){0, stride->bytes + stride->chunks / storage->banks * (uint32_t)storage->layout.chunk_bytes};
    return stride->chunks;
}

tt_end tt_end_at(const tt_storage *storage, tt_offset start, bool wanders, const uint8_t **nodes) {
    const uint32_t chunk_bytes = (uint32_t)storage->layout.chunk_bytes, bank = start.chunks % storage->banks;
    const uint32_t address = storage->address + start.bytes + start.chunks / storage->banks * chunk_bytes;
    *nodes = storage->nodes + (wanders ? 0 : bank);
    return wanders ? (tt_end){storage->buffer, storage->banks, address, bank, chunk_bytes}
                   : (tt_end){storage->buffer, 1, address};
}

bool tt_piece_take_tiles(tt_piece *piece, uint32_t elements, tt_piece *tiles) {
    const tt_dtype from = piece->types[TT_SOURCE], to = piece->types[TT_RESULT];
    tt_loop *run = piece->loops;
    if (piece->kind != TT_COPY || from == to || !tt_is_float(from) || !tt_is_float(to) || tt_is_block_float(from) ||
        tt_is_block_float(to) || !piece->rank || run->count < elements || !is_run(piece, run) ||
        !tt_ends_are_aligned(&(tt_end){.address = piece->start.from.bytes}, &(tt_end){.address = piece->start.to.bytes},
                             run + 1, piece->rank - 1))
        return false;
    const uint8_t width = (uint8_t)tt_min(elements, TT_TILE), height = (uint8_t)(elements / width);
    tt_piece_copy(tiles, piece);
    tiles->kind = TT_TILES;
    tiles->tiles = (tt_tiles){TT_FACES, TT_FACES, height, width, height, width};
    tiles->units[TT_SOURCE] *= elements;
    tiles->units[TT_RESULT] *= elements;
    tiles->loops[0] = (tt_loop){run->count / elements, {0, tiles->units[TT_SOURCE]}, {0, tiles->units[TT_RESULT]}};
    tt_advance(&piece->start, tiles->loops, tiles->loops[0].count);
    run->count %= elements;
    return true;
}
