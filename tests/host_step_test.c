/* Random steps on each instruction set, against tt_local_step run point by point. All bytes around them must stay. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

#include "base/arithmetic.h"
#include "kernels/host/step.h"
#include "kernels/local.h"
#include "kernels/number.h"
#include "kernels/walk.h"

enum { STEPS = 4000, MOST_BANKS = 5, GUARD = 128, MOST_STEP_BYTES = 1 << 17, NOISE_BYTES = 1 << 16 };

static uint64_t state;
static uint8_t noise[NOISE_BYTES];

static uint32_t below(uint32_t limit) {
    return (uint32_t)(tt_random(&state) % limit);
}

/* Half are floats near 1 or at the integers' limits, often with a tie in their last bits; some are 0 or infinite. */
static void make_noise(void) {
    static const uint32_t exponents[] = {0, 1, 120, 125, 126, 127, 128, 130, 134, 135, 143, 157, 158, 159, 254, 255};
    for (size_t i = 0; i < NOISE_BYTES; i += 4) {
        uint32_t word = (uint32_t)tt_random(&state);
        if (i / 256 % 2)
            word = (word & ~TT_INFINITY_BITS & UINT32_MAX << below(24)) |
                   (i / 512 % 2 ? exponents[below(TT_COUNT(exponents))] : 120 + below(8)) << 23;
        memcpy(noise + i, &word, sizeof word);
    }
}

typedef struct side {
    tt_host_place place;
    uint8_t *memory[MOST_BANKS];
    size_t bank_bytes, bytes;
} side;

static uint32_t unit_bytes(const tt_step *step, tt_dtype type) {
    return step->kind < TT_COPY ? 1 : (uint32_t)tt_max(tt_element_bytes(type), 1);
}

static void choose_tiles(tt_step *step) {
    tt_tiles *tiles = &step->tiles;
    *tiles = (tt_tiles){.height = below(2) ? TT_TILE : 1 << below(6), .width = below(3) ? TT_TILE : TT_FACE};
    do {
        uint32_t forms = tiles->height >= TT_FACE && !below(3) ? 3 : 2;
        tiles->from_form = (uint8_t)tt_max(below(forms), tt_is_block_float(step->from_type));
        tiles->to_form = (uint8_t)tt_max(below(forms), tt_is_block_float(step->to_type));
    } while (tiles->from_form == TT_ROWS && tiles->to_form == TT_ROWS);
    tiles->rows = below(3) ? tiles->height : below(tiles->height + 1);
    tiles->columns = below(3) ? tiles->width : below(tiles->width + 1);
}

static void choose_step(tt_step *step) {
    static const uint8_t kinds[] = {TT_READ, TT_COPY, TT_COPY, TT_FILL, TT_TILES, TT_TILES, TT_TILES};
    *step = (tt_step){.kind = kinds[below(TT_COUNT(kinds))], .loop_count = below(TT_MOST_LOOPS + 1)};
    uint32_t types = step->kind == TT_TILES ? TT_DTYPES : TT_BFLOAT8_B;
    step->from_type = below(below(3) ? types : 2);
    step->to_type = below(3) ? below(below(3) ? types : 2) : step->from_type;
    step->value = (uint32_t)tt_random(&state) >>
                  (tt_is_block_float(step->to_type) ? 0 : 32 - 8 * tt_element_bytes(step->to_type));
    step->size = !below(3) ? 1 : below(2) ? 1U << below(15) : 1 + below(1U << below(16));
    uint32_t bytes = 4 * step->size;
    if (step->kind == TT_TILES) {
        choose_tiles(step);
        bytes = 2 * step->tiles.height * step->tiles.width;
    }
    for (uint32_t i = 0; i < step->loop_count; i++) {
        uint32_t count = i > 1 ? 1 + below(3) : below(2) ? 1U << below(8) : 1 + below(below(4) ? 40 : 400);
        step->loops[i] = (tt_loop){(uint32_t)tt_min(count, tt_max(MOST_STEP_BYTES / bytes, 1))};
        bytes *= step->loops[i].count;
    }
}

static tt_offset *stride_of(tt_step *step, uint32_t loop, bool result) {
    return result ? &step->loops[loop].to : &step->loops[loop].from;
}

static uint32_t gap(uint32_t unit) {
    return below(4) ? 0 : unit * below(20);
}

/* Gives one side strides, but for a comb's first, by which no two points of a result meet. Returns the number of
 * chunks. */
static uint32_t choose_strides(tt_step *step, bool result, tt_host_place *place, uint32_t unit) {
    const tt_tiles *tiles = &step->tiles;
    uint32_t element = unit_bytes(step, place->type) / place->scale, bytes = step->size * element, chunks = 1,
             first = 0;
    if (step->kind == TT_TILES && (result ? tiles->to_form : tiles->from_form) == TT_ROWS) {
        bytes = tiles->width * element;
        if (step->loop_count && below(4)) {
            *stride_of(step, first++, result) = (tt_offset){0, bytes};
            bytes *= step->loops[0].count;
        }
        step->size = bytes + gap(unit);
        bytes = step->size * tiles->height;
    } else if (step->kind == TT_TILES) {
        bytes = tt_tile_bytes(place->type, tiles->height * tiles->width) / place->scale;
    } else if (step->loop_count && stride_of(step, 0, result)->bytes) {
        bytes = (stride_of(step, first++, result)->bytes /= place->scale) * step->loops[0].count;
    }
    bool swapped = !first && step->loop_count > 1 && below(result ? 8 : 2) == 0;
    for (uint32_t i = first; i < step->loop_count; i++) {
        uint32_t loop = swapped && i < 2 ? 1 - i : i, count = step->loops[loop].count;
        tt_offset *stride = stride_of(step, loop, result);
        *stride = (tt_offset){0, 0};
        if (!below(5)) {
            stride->chunks = chunks;
            chunks *= count;
        } else if (result || below(12)) {
            stride->bytes = !result && !below(8) ? 2 * bytes : bytes + gap(unit);
            bytes = stride->bytes * count;
        }
    }
    place->place.chunk_bytes = bytes + gap(unit);
    return chunks;
}

/* Makes a step that moves some columns of narrow rows, as a shift within faces does. */
static void choose_comb(tt_step *step) {
    const uint32_t pitch = 2U << below(5), element = unit_bytes(step, step->to_type);
    if (step->kind == TT_TILES || !step->loop_count || pitch <= element)
        return;
    step->from_type = step->to_type;
    step->size = 1 + below(pitch / element - 1);
    step->loops[0].from.bytes = step->loops[0].to.bytes = pitch;
}

static side *make_side(tt_step *step, bool result) {
    static const uint8_t nodes[MOST_BANKS] = {3, 0, 4, 1, 2};
    side *it = calloc(1, sizeof *it);
    cr_assert(it);
    tt_host_place *place = &it->place;
    place->type = result ? step->to_type : step->from_type;
    place->place = (tt_place){nodes, .banks = below(2) ? 0 : 1 + below(MOST_BANKS), .chunk = below(7)};
    uint32_t element = unit_bytes(step, place->type);
    place->scale = !place->place.banks && below(2) ? element : 1;
    uint32_t unit = below(8) ? element / place->scale : 1;
    place->place.address = below(2) ? 0 : unit * below(64);
    uint32_t chunks = place->place.chunk + choose_strides(step, result, place, unit);
    size_t used = tt_ceil_div(chunks, tt_max(place->place.banks, 1)) * place->place.chunk_bytes + place->place.address;
    it->bank_bytes = tt_round_up(used * place->scale + 2 * GUARD, 64);
    it->bytes = it->bank_bytes * tt_max(place->place.banks, 1);

    uint8_t *bytes = aligned_alloc(64, it->bytes);
    cr_assert(bytes);
    for (size_t done = 0; done < it->bytes; done += NOISE_BYTES / 2)
        memcpy(bytes + done, noise + 4 * below(NOISE_BYTES / 8), tt_min(it->bytes - done, NOISE_BYTES / 2));
    place->base = bytes + GUARD;
    place->memory = it->memory;
    for (uint32_t bank = 0; bank < place->place.banks; bank++)
        it->memory[nodes[bank]] = place->base + bank * it->bank_bytes;
    return it;
}

static size_t offset_in(const side *it, tt_offset at) {
    const tt_place *place = &it->place.place;
    size_t chunk = place->chunk + at.chunks, bytes = place->address + at.bytes;
    if (!place->banks)
        return it->place.scale * (bytes + chunk * place->chunk_bytes);
    return chunk % place->banks * it->bank_bytes + chunk / place->banks * place->chunk_bytes + bytes;
}

static void model(const tt_step *step, const side *from, const side *to, uint8_t *result) {
    tt_step one = *step;
    one.loop_count = 0;
    if (step->kind == TT_READ)
        one = (tt_step){TT_COPY, 0, TT_UINT8, TT_UINT8, step->size};
    if (step->kind == TT_TILES)
        one.size *= (step->tiles.from_form == TT_ROWS ? from : to)->place.scale;
    for (uint32_t point = 0; point < tt_point_count(step->loops, step->loop_count); point++) {
        tt_offsets at = tt_point_at(step->loops, step->loop_count, point);
        tt_local_step(&one, from->place.base + offset_in(from, at.from), result + offset_in(to, at.to));
    }
}

static void free_side(side *it) {
    free(it->place.base - GUARD);
    free(it);
}

static void check_step(tt_step *step, uint32_t seed) {
    state = seed;
    choose_step(step);
    if (!below(4))
        choose_comb(step);
    side *from = make_side(step, false), *to = make_side(step, true);
    uint8_t *got = to->place.base - GUARD, *want = malloc(to->bytes);
    cr_assert(want);
    memcpy(want, got, to->bytes);
    model(step, from, to, want + GUARD);
    tt_host_step(step, &from->place, &to->place, below(2));
    tt_host_fence();
    if (memcmp(got, want, to->bytes) != 0)
        cr_assert_fail("seed %u: kind %u, %s to %s, size %u", seed, step->kind, tt_dtype_name(step->from_type),
                       tt_dtype_name(step->to_type), step->size);
    free(want);
    free_side(from);
    free_side(to);
}

static void check_copies(void) {
    _Alignas(64) uint8_t got[1024], want[sizeof got];
    for (size_t bytes = 0; bytes < sizeof got - 64; bytes++) {
        size_t to = below(64), from = below(64);
        memset(got, 0xee, sizeof got);
        memset(want, 0xee, sizeof want);
        memcpy(want + to, noise + from, bytes);
        tt_host_copy(got + to, noise + from, bytes, below(2));
        tt_host_fence();
        cr_assert_arr_eq(got, want, sizeof got, "%zu bytes from %zu to %zu", bytes, from, to);
    }
}

/* Each test is a process of its own, so each gets to choose. */
static void check_instruction_set(const char *name) {
    setenv("TT_GRAPH_SIMD", name, 1);
    if (strcmp(tt_host_simd(), name) != 0)
        cr_skip_test("this processor has no %s", name);
    make_noise();
    check_copies();
    tt_step *step = malloc(sizeof *step + TT_MOST_LOOPS * sizeof *step->loops);
    cr_assert(step);
    for (uint32_t seed = 0; seed < STEPS; seed++)
        check_step(step, seed);
    free(step);
}

Test(host_step, portable) {
    check_instruction_set("portable");
}

Test(host_step, avx2) {
    check_instruction_set("avx2");
}

Test(host_step, avx512) {
    check_instruction_set("avx512");
}
