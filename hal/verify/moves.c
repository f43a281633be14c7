/* A move's or feed's form, alignment and bounds. Strides are never negative, so each end reaches farthest at the last
 * point of all its loops, and no loop has to be unrolled. */
#include "hal/access.h"
#include "hal/verify/checks.h"
#include "kernels/tensix.h"

typedef enum side { FROM, TO } side;

typedef struct checker {
    const tt_mover *mover;
    const tt_move *move;
    const tt_step *steps[TT_MOST_STEPS];
    uint32_t step_count;
    const tt_step *maths; /* the one of the steps that stands for a compute's maths */
    tt_bits chips[2];     /* of each end */
} checker;

/* What loops add to an offset by their last point; capped far above anything valid. */
typedef struct reach {
    uint64_t chunks, bytes, points;
    uint32_t all_bytes; /* every stride's bytes, ORed together */
} reach;

static const uint64_t cap = (uint64_t)1 << 48;

static uint64_t times(uint64_t a, uint64_t b) {
    return tt_capped_product(a, b, cap);
}

static void extend(reach *r, const tt_loop *loops, uint32_t count, side s) {
    for (const tt_loop *loop = loops; loop < loops + count; loop++) {
        const tt_offset stride = s == FROM ? loop->from : loop->to;
        r->chunks += times(stride.chunks, loop->count - 1);
        r->bytes += times(stride.bytes, loop->count - 1);
        r->points = times(r->points, loop->count);
        r->all_bytes |= stride.bytes;
    }
}

static bool is_transfer(const tt_step *step) {
    return step->kind == TT_READ || step->kind == TT_WRITE || step->kind == TT_SEND || step->kind == TT_MULTICAST;
}

static bool is_array(const checker *c, side s) {
    return c->mover->port && (s == FROM) == c->mover->upload;
}

/* ---- Form ---- */

static tt_status verify_loops(const tt_loop *loops, uint32_t count) {
    reach r = {.points = 1};
    extend(&r, loops, count, FROM);
    TT_REQUIRE(r.points && r.points <= UINT32_MAX - TT_MOST_STEPS, "its loops run never, or too often");
    return TT_OK;
}

static tt_status find_steps(checker *c, uint32_t least, uint32_t most) {
    const tt_move *move = c->move;
    const size_t bytes = move->command.words * sizeof(uint32_t);
    TT_REQUIRE(bytes >= sizeof *move && move->loop_count <= TT_MOST_OUTER_LOOPS && move->step_count >= least &&
                   move->step_count <= most,
               "it is cut short, or has too many loops or steps");
    size_t at = sizeof *move + move->loop_count * sizeof(tt_loop);
    for (uint32_t i = 0; i < move->step_count; i++) {
        TT_REQUIRE(at + sizeof(tt_step) <= bytes, "a step is cut short");
        const tt_step *step = c->steps[c->step_count++] = (const tt_step *)((const uint8_t *)move + at);
        at += sizeof *step + step->loop_count * sizeof(tt_loop);
        TT_REQUIRE(at <= bytes && step->loop_count <= TT_MOST_LOOPS && step->kind < TT_STEP_KINDS &&
                       step->from_type < TT_DTYPES && step->to_type < TT_DTYPES,
                   "a step is cut short, or of no known kind");
        TT_TRY(verify_loops(step->loops, step->loop_count));
    }
    TT_REQUIRE(move->nodes == at && (uint64_t)at + move->from.banks + move->to.banks <= bytes &&
                   move->from.banks <= TT_BITS && move->to.banks <= TT_BITS,
               "its nodes are cut short");
    TT_REQUIRE(move->half_bytes % TT_BUFFER_ALIGNMENT == 0 && move->half_bytes <= c->mover->program->l1_base,
               "a stage cannot have halves of %u bytes", move->half_bytes);
    return verify_loops(move->loops, move->loop_count);
}

static tt_status verify_tiles(const checker *c, const tt_step *step) {
    const tt_tiles *tiles = &step->tiles;
    TT_REQUIRE(tiles->from_form <= TT_TRANSPOSED_FACES && tiles->to_form <= TT_TRANSPOSED_FACES &&
                   (tiles->from_form != TT_ROWS || tiles->to_form != TT_ROWS) &&
                   tt_is_tile(tiles->height, tiles->width,
                              tiles->from_form == TT_TRANSPOSED_FACES || tiles->to_form == TT_TRANSPOSED_FACES) &&
                   tiles->rows && tiles->rows <= tiles->height && tiles->columns && tiles->columns <= tiles->width,
               "there is no such tile");
    TT_REQUIRE((tiles->from_form != TT_ROWS || !tt_is_block_float(step->from_type)) &&
                   (tiles->to_form != TT_ROWS || !tt_is_block_float(step->to_type)),
               "block floats exist only in tiles");
    TT_REQUIRE(!c->mover->port || (c->mover->upload ? tiles->from_form : tiles->to_form) == TT_ROWS,
               "the host's array is not in tiles");
    const tt_move *move = c->move;
    TT_REQUIRE((!tiles->block_ct && !tiles->block_rt) ||
                   (c->mover->lane && c->mover->lane->lane == 0 &&
                    tt_tensix_can(step, tt_ends_are_aligned(&move->from, &move->to, move->loops, move->loop_count))),
               "the coprocessor cannot do this block");
    return TT_OK;
}

/* A read, the core's work, and a write or send: any of them, in that order. Only a read may come before a multicast. */
static tt_status verify_sequence(const checker *c) {
    const tt_move *move = c->move;
    const tt_step *first = c->steps[0], *last = c->steps[c->step_count - 1];
    for (uint32_t i = 0, stage = 0; i < c->step_count; i++) {
        const tt_step *step = c->steps[i];
        const uint32_t own = step->kind == TT_READ ? 1 : is_transfer(step) ? 3 : 2;
        TT_REQUIRE(own > stage && (step->kind != TT_FILL || !i) && (c->mover->lane || own == 2) &&
                       (step->kind != TT_MULTICAST || stage < 2),
                   "its steps cannot follow each other");
        stage = own;
        if (step->kind == TT_TILES)
            TT_TRY(verify_tiles(c, step));
        else
            TT_REQUIRE(step->size && !tt_is_block_float(step->from_type) && !tt_is_block_float(step->to_type),
                       "a step's runs are empty, or of block floats");
    }
    const bool far_from = c->mover->lane ? first->kind == TT_READ : !c->mover->upload;
    const bool far_to = c->mover->lane ? is_transfer(last) && last->kind != TT_READ : c->mover->upload;
    TT_REQUIRE(far_from == (move->from.banks > 0) && far_to == (move->to.banks > 0),
               "an end has banks where its step takes none, or the other way round");
    TT_REQUIRE(first->kind != TT_FILL || move->from.buffer == TT_NO_BUFFER, "a fill has a source");
    TT_REQUIRE(move->from.buffer != move->to.buffer, "it reads the buffer that it writes");
    return TT_OK;
}

/* ---- One side of one step ---- */

typedef struct footprint {
    uint64_t span, bytes; /* of one point: from its first byte to its last, and in use */
    uint32_t alignment;   /* that the core needs */
} footprint;

static footprint footprint_of(const checker *c, const tt_step *step, side s, bool in_elements) {
    const tt_dtype type = s == FROM ? step->from_type : step->to_type;
    const uint32_t element = is_transfer(step) || in_elements ? 1 : tt_element_bytes(type);
    const tt_tiles *tiles = &step->tiles;
    if (step->kind != TT_TILES)
        return (footprint){(uint64_t)step->size * element, (uint64_t)step->size * element, element};
    if ((s == FROM ? tiles->from_form : tiles->to_form) != TT_ROWS) {
        const uint32_t bytes = tt_tile_bytes(type, (uint32_t)tiles->height * tiles->width);
        return (footprint){bytes, bytes, TT_NOC_ALIGNMENT};
    }
    const uint64_t row = (uint64_t)tiles->columns * element;
    const uint32_t alignment = step == c->maths ? TT_NOC_ALIGNMENT : element;
    return (footprint){(tiles->rows - 1ULL) * step->size + row, tiles->rows * row,
                       step->size & (alignment - 1) ? 0 : alignment};
}

static tt_status verify_staged(const checker *c, uint32_t index, side s) {
    const tt_move *move = c->move;
    const tt_step *step = c->steps[index];
    const footprint point = footprint_of(c, step, s, false);
    reach r = {.points = 1}, skew = {.points = 1};
    extend(&r, step->loops, step->loop_count, s);
    const side like = index + (s == TO) == 1 && c->steps[0]->kind == TT_READ ? FROM : TO;
    extend(&skew, move->loops, move->loop_count, like);
    const uint32_t address = like == FROM ? move->from.address : move->to.address;
    const uint32_t lead = (skew.all_bytes % TT_BUFFER_ALIGNMENT ? UINT32_MAX : address) % TT_BUFFER_ALIGNMENT;
    TT_REQUIRE(!r.chunks && lead + r.bytes + point.span <= move->half_bytes &&
                   (s == FROM || times(r.points, point.bytes) <= move->half_bytes),
               "a block outgrows its stage");
    TT_REQUIRE(point.alignment && (r.all_bytes | skew.all_bytes | address) % point.alignment == 0,
               "a staged block is not aligned for the core");
    return TT_OK;
}

static tt_status verify_end(const checker *c, const tt_step *step, side s) {
    const tt_move *move = c->move;
    const tt_end *end = s == FROM ? &move->from : &move->to;
    const tt_place place = s == FROM ? tt_move_from(move) : tt_move_to(move);
    const footprint point = footprint_of(c, step, s, is_array(c, s));
    reach r = {end->chunk, end->address, 1, end->address | end->chunk_bytes};
    extend(&r, step->loops, step->loop_count, s);
    extend(&r, move->loops, move->loop_count, s);
    TT_REQUIRE(r.chunks <= UINT32_MAX && r.bytes <= UINT32_MAX, "its offsets overflow");
    TT_REQUIRE(point.alignment && r.all_bytes % point.alignment == 0, "an end is not aligned for the core");
    const uint64_t last = r.bytes + times(r.chunks / tt_max(end->banks, 1), end->chunk_bytes) + point.span;
    const uint64_t written = s == TO ? times(r.points, point.bytes) : 0;
    if (is_array(c, s)) {
        TT_REQUIRE(end->buffer == TT_NO_BUFFER && last <= c->mover->array_units && written <= c->mover->array_units,
                   "it reaches outside the host's array");
        return TT_OK;
    }
    TT_REQUIRE(!c->mover->port || end->buffer == c->mover->port->buffer, "it is not for the port's buffer");
    TT_REQUIRE(end->banks || !r.chunks, "the lane's own L1 has no chunks");
    tt_bits nodes = end->banks || !c->mover->lane ? (tt_bits){0} : tt_bits_of(c->mover->lane->node);
    for (uint32_t bank = 0; bank < end->banks; bank++) {
        TT_REQUIRE(place.nodes[bank] < TT_NODES, "there is no node %u", place.nodes[bank]);
        tt_bits_add(&nodes, tt_memory_node(place.nodes[bank]));
    }
    if (s == TO && step->kind == TT_MULTICAST) {
        TT_REQUIRE(end->banks == 2 && !r.chunks, "a multicast has two corners, and no chunks");
        TT_TRY(tt_verify_rectangle(place.nodes[0], place.nodes[1]));
        nodes = tt_rectangle_nodes(place.nodes[0], place.nodes[1]);
    }
    TT_TRY(tt_verify_range(c->mover->program, end->buffer, &c->chips[s], &nodes, end->address, last));
    TT_REQUIRE(written <= times(c->mover->program->buffers.items[end->buffer].bytes, tt_bits_count(&nodes)),
               "it writes more than its buffer holds");
    return TT_OK;
}

/* ---- The NoC's rule ---- */

static uint32_t disagreement(const tt_loop *loops, uint32_t count) {
    uint32_t bits = 0;
    for (uint32_t i = 0; i < count; i++)
        bits |= loops[i].from.bytes - loops[i].to.bytes;
    return bits;
}

static tt_status verify_transfer(const checker *c, const tt_step *step) {
    const tt_move *move = c->move;
    const bool reads = step->kind == TT_READ, dram = reads && tt_is_dram(tt_move_from(move).nodes[0]);
    const uint32_t alignment = dram ? c->mover->program->machine.arch->dram_alignment : TT_NOC_ALIGNMENT;
    uint32_t bits = disagreement(step->loops, step->loop_count) | (reads ? move->from : move->to).chunk_bytes;
    /* A staged block lies as the far end of its transfer does, unless a read brought it and it leaves as it is. */
    if (c->step_count == 1 || (!reads && c->step_count == 2 && c->steps[0]->kind == TT_READ))
        bits |= (move->from.address - move->to.address) | disagreement(move->loops, move->loop_count);
    TT_REQUIRE(bits % alignment == 0, "the two addresses of a transfer do not agree modulo %u", alignment);
    return TT_OK;
}

/* ---- All steps ---- */

static tt_status verify_steps(checker *c, bool has_source, bool has_result) {
    const tt_mover *mover = c->mover;
    c->chips[FROM] = c->chips[TO] = tt_bits_of(mover->lane ? mover->lane->chip : mover->port->chip);
    TT_TRY(verify_sequence(c));
    for (uint32_t i = 0; i < c->step_count; i++) {
        const tt_step *step = c->steps[i];
        if (step->kind == TT_SEND) {
            TT_REQUIRE(step->value <= UINT16_MAX, "there is no route %u", step->value);
            TT_TRY(tt_route_chips(mover->program, mover->lane, step->value, &c->chips[TO]));
        }
        if (i)
            TT_TRY(verify_staged(c, i, FROM));
        else if (has_source && step->kind != TT_FILL)
            TT_TRY(verify_end(c, step, FROM));
        if (i + 1 < c->step_count)
            TT_TRY(verify_staged(c, i, TO));
        else if (has_result)
            TT_TRY(verify_end(c, step, TO));
        if (is_transfer(step))
            TT_TRY(verify_transfer(c, step));
    }
    return TT_OK;
}

tt_status tt_verify_move(const tt_mover *mover, const tt_move *move) {
    checker c = {mover, move};
    TT_TRY(find_steps(&c, 1, mover->lane ? TT_MOST_STEPS : 1));
    return verify_steps(&c, true, true);
}

/* A feed is checked as the move that it would be with the maths as one more step. */
tt_status tt_verify_feed(const tt_mover *mover, const tt_move *feed, const tt_step *use, bool result) {
    checker c = {mover, feed, .maths = use};
    TT_TRY(find_steps(&c, 0, 1));
    const tt_step *step = c.steps[0];
    TT_REQUIRE(!step || (result ? step->kind == TT_WRITE || step->kind == TT_SEND : step->kind == TT_READ),
               "its feed cannot have such a step");
    reach other = {.points = 1};
    extend(&other, feed->loops, feed->loop_count, result ? FROM : TO);
    TT_REQUIRE((result ? feed->from : feed->to).buffer == TT_NO_BUFFER && !other.chunks && !other.bytes,
               "its feed has a second end");
    c.steps[1] = result ? step : use;
    c.steps[0] = result || !step ? use : step;
    c.step_count++;
    return verify_steps(&c, !result, result);
}
