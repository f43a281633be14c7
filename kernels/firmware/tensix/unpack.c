/* TRISC 0: tiles or rows from L1 to SrcA, or to Dst. It also sets what the threads share, before they hear of a job. */
#include "kernels/firmware/tensix/compute.h"

enum { ROW_0 = 64 }; /* the address of the first row of SrcA, and of Dst */
enum { TRANSPOSE_FACES = 1 << 8, TILIZE = 1 << 9 };

/* A tile is unpacked in pieces, in two loops. A step is in lines of L1 and rows of Dst. */
typedef struct pieces {
    uint32_t values;
    struct piece_loop {
        uint32_t count, lines, rows;
    } outer, inner;
} pieces;

typedef struct unpacker {
    pieces pieces;
    bool exponents; /* they lie at the unpacker's address, which has to be each tile's own */
    bool clears;    /* the rows of SrcA that a small tile leaves out are added too, and must be numbers */
    uint32_t quick; /* neither, and 1 piece or 4 faces, which Y can reach from one address; otherwise 0 */
    uint32_t line;  /* where its address points */
} unpacker;

void tt_unpack_main(void);
TT_ENTRY("unpack", 2048, "call tt_unpack_main");

/* `row_lines` is the length of a row of a face. The unpacker can turn each face, but they also have to change places.
 */
static pieces tile_pieces(const tt_plan *plan, uint32_t row_lines) {
    const uint32_t face = plan->face_rows * row_lines;
    if (tt_tiles_turn(&plan->tiles))
        return (pieces){TT_FACE * TT_FACE, {2, face, TT_BAND_ROWS}, {2, 2 * face, TT_FACE_ROWS}};
    if (plan->face_rows == TT_FACE && plan->faces_across == 2)
        return (pieces){(uint32_t)plan->tiles.height * TT_TILE, {1}, {1}};
    return (pieces){plan->face_rows * TT_FACE,
                    {plan->faces_down, face * plan->faces_across, TT_BAND_ROWS},
                    {plan->faces_across, face, TT_FACE_ROWS}};
}

static pieces row_pieces(const tt_plan *plan, uint32_t row_lines) {
    const uint32_t pitch = plan->pitch / TT_LINE;
    const struct piece_loop bands = {plan->faces_down, TT_FACE * pitch, TT_BAND_ROWS};
    if (plan->interleaved)
        return (pieces){(uint32_t)plan->tiles.height * TT_TILE, {1}, {1}};
    /* Blackhole takes 32 values from each row before it skips to the next, unless they are bytes. */
    if (TT_ON_BLACKHOLE && row_lines > 1 && plan->faces_across == 1)
        return (pieces){TT_FACE, bands, {plan->face_rows, pitch, 1}};
    return (pieces){plan->face_rows * TT_FACE, bands, {plan->faces_across, row_lines, TT_FACE_ROWS}};
}

/* Y counts lines, or rows of a block float, whose size then tells the unpacker where the exponents end. */
static void configure_unpacker(unpacker *it, const tt_plan *plan) {
    const uint32_t bytes = tt_format_bytes(plan->unpacked), direct = plan->way == TT_WAY_DIRECT;
    const uint32_t rows = (uint32_t)plan->tiles.height * plan->faces_across;
    const bool tilize = plan->tiles.from_form == TT_ROWS;
    it->pieces = tilize ? row_pieces(plan, bytes) : tile_pieces(plan, bytes);
    it->exponents = tt_is_block_float(plan->from_type);
    it->clears = plan->way == TT_WAY_ADD && rows < TT_SLOT_ROWS;
    const struct piece_loop outer = it->pieces.outer, inner = it->pieces.inner;
    const bool four = plan->faces_across == 2 && outer.count == 2 && outer.lines + inner.lines < UNPACK_REACH;
    it->quick = it->exponents || it->clears ? 0 : four ? 4 : outer.count * inner.count == 1;
    tt_tensix_configure(UNPACK_DESCRIPTOR, TT_LINE / bytes << 16 | UNPACK_UNCOMPRESSED | plan->unpacked);
    tt_tensix_configure(UNPACK_X_SIZE, TT_LINE / bytes);
    tt_tensix_configure(UNPACK_DIMENSIONS, 1 << 16 | rows);
    const uint32_t order =
        tilize ? plan->pitch / TT_LINE << 16 | TILIZE : tt_tiles_turn(&plan->tiles) * TRANSPOSE_FACES;
    tt_tensix_configure(UNPACK_MODE, order | UNPACK_FULL_SPEED | plan->unpacked);
    tt_tensix_configure(UNPACK_FLAGS, direct << 4 | 1);
    tt_tensix_configure(UNPACK_OUT_XY, TT_FACE * bytes << TT_BY_CHIP(12, 16));
    PUSH(SETC16(SOURCE_A_ADDRESSING, direct ? 0 : 4));
    PUSH(SETADCXX(UNPACKER_A, it->pieces.values));
}

static void configure_math(const tt_plan *plan) {
    enum { UNSIGNED = 3 << 15 };
    const uint32_t source = plan->way == TT_WAY_WIDEN ? FORMAT_TF32 : plan->unpacked;
    const uint32_t bytes = plan->way == TT_WAY_ADD ? 1U << 31 | UNSIGNED : 0;
    tt_tensix_configure(ALU_FORMATS, bytes | ALU_FORMATS_OF(source, plan->result, plan->way != TT_WAY_MOVE));
    tt_tensix_configure(ALU_ZEROS, KEEP_DENORMALS);
}

static void start(void) {
    enum { REMAP_AND_SWIZZLE = 3 };
    tt_thread_start();
    /* Blackhole's pack untilize needs this. It changes how every unit addresses Dst, so it is set once, before any has
     * written there, and whatever the math core does can be untilized. */
    if (TT_ON_BLACKHOLE)
        tt_tensix_configure(DST_ACCESS, REMAP_AND_SWIZZLE);
    tt_tensix_configure(UNPACK_OUT_START, ROW_0);
    tt_tensix_configure(UNPACK_OUT_COUNTED, 1 << 8);
    ISSUE(CLEAR_ADC_XY(UNPACKER_A));
    ISSUE(CLEAR_ADC_ZW(UNPACKER_A));
    ISSUE(SEMINIT(TT_HALVES_FULL, 2));
    for (uint32_t semaphore = TT_HALF_LENT; semaphore < TT_SEMAPHORES; semaphore++)
        PUSH(SEMINIT(semaphore, 1));
    tt_trays_start();
    tt_tensix_drain();
}

/* It waits for the unpacker, so tiles that Y can reach do without it. */
static void aim(unpacker *it, uint32_t line) {
    it->line = line;
    TT_WRITE_CONFIG(UNPACK_ADDRESS, line - 1, UNPACKERS_IDLE);
    ISSUE(NOP);
}

/* The instruction that points Y at `line`. Up to `span` more lines may be added to it. */
TT_INLINE uint32_t reach(unpacker *it, uint32_t line, uint32_t span) {
    if (line - it->line >= UNPACK_REACH - span)
        aim(it, line);
    return SETADC(UNPACKER_A, IN_Y, line - it->line);
}

TT_INLINE void unpack_piece(uint32_t set_y, uint32_t row, bool hand_over) {
    PUSH(set_y);
    PUSH(SETADC(UNPACKER_A, OUT_Y, row));
    if (hand_over)
        ISSUE(UNPACR(1));
    else
        ISSUE(UNPACR(0));
}

static void unpack_any_tile(unpacker *it, uint32_t line, uint32_t row, bool direct) {
    const struct piece_loop outer = it->pieces.outer, inner = it->pieces.inner;
    if (it->exponents)
        aim(it, line);
    if (it->clears)
        ISSUE(UNPACR_NOP_A(SOURCE_CLEAR));
    for (uint32_t i = outer.count; i--; line += outer.lines, row += outer.rows)
        for (uint32_t j = 0; j < inner.count; j++)
            unpack_piece(reach(it, line + j * inner.lines, 0), row + j * inner.rows,
                         !direct && !i && j + 1 == inner.count);
}

TT_INLINE void unpack_faces(unpacker *it, uint32_t line, uint32_t row, bool direct) {
    const uint32_t right = it->pieces.inner.lines, down = it->pieces.outer.lines, set_y = reach(it, line, right + down);
    unpack_piece(set_y, row, false);
    unpack_piece(set_y + right, row + TT_FACE_ROWS, false);
    unpack_piece(set_y + down, row + TT_BAND_ROWS, false);
    unpack_piece(set_y + down + right, row + TT_BAND_ROWS + TT_FACE_ROWS, !direct);
}

TT_INLINE void unpack_tiles(unpacker *it, const tt_thread *thread, bool direct) {
    const tt_block block = thread->block;
    const uint32_t across = thread->across.from.bytes / TT_LINE, slot_rows = direct ? TT_SLOT_ROWS : 0;
    const uint32_t quick = it->quick;
    uint32_t row = direct ? block.dst : 0;
    for (uint32_t r = 0; r < block.rt; r++) {
        uint32_t line = (block.from + r * thread->down.from.bytes) / TT_LINE;
        for (uint32_t left = block.ct; left; left--, line += across, row += slot_rows) {
            if (quick == 1)
                unpack_piece(reach(it, line, 0), row, !direct);
            else if (quick)
                unpack_faces(it, line, row, direct);
            else
                unpack_any_tile(it, line, row, direct);
        }
    }
}

static void supply_zeros(void) {
    if (TT_ON_BLACKHOLE) {
        ISSUE(UNPACR_NOP_B(SOURCE_CLEAR | SOURCE_HAND_OVER));
    } else {
        ISSUE(UNPACR_NOP_B(SOURCE_CLEAR));
        ISSUE(UNPACR_NOP_B(SOURCE_HAND_OVER));
    }
}

static void unpack_block(unpacker *it, const tt_thread *thread) {
    if (thread->plan.way == TT_WAY_DIRECT) {
        ISSUE(SEMWAIT(TT_HALF_LENT, WHILE_ZERO));
        ISSUE(SEMGET(TT_HALF_LENT));
        unpack_tiles(it, thread, true);
        ISSUE(STALLWAIT(BLOCK_ALL, UNPACKERS_IDLE));
        ISSUE(SEMPOST(TT_HALF_RETURNED));
        return;
    }
    if (thread->plan.way == TT_WAY_ADD)
        supply_zeros();
    unpack_tiles(it, thread, false);
}

TT_INLINE void wake_others(void) {
    TT_MAILBOX(TT_MATH_CORE) = 1;
    TT_MAILBOX(TT_PACK_CORE) = 1;
}

static void unpack_step(unpacker *it, tt_thread *thread) {
    if (tt_thread_begin(thread)) {
        configure_math(&thread->plan);
        configure_unpacker(it, &thread->plan);
        aim(it, 1);
        tt_tensix_drain();
    }
    wake_others();
    do
        unpack_block(it, thread);
    while (tt_thread_next(thread));
}

void tt_unpack_main(void) {
    tt_thread thread = {0};
    unpacker it = {0};
    start();
    for (;;) {
        if (tt_thread_wait(TT_LANE_CORE)) {
            wake_others();
            tt_trays_fill();
            tt_thread_forget(&thread);
        } else {
            unpack_step(&it, &thread);
        }
        tt_thread_end(TT_UNPACK_CORE);
    }
}
