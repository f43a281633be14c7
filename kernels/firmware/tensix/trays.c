/* TRISC 0 in a block of maths: operands, and their products, from L1 to the trays of Dst. */
#include "kernels/firmware/tensix/compute.h"

enum { A, B, UNPACKERS }; /* The FPU multiplies SrcB by SrcA. */
enum { FPU_ROWS = 8, PHASE_LENGTH = 16, PHASES = 4, MOST_ROW_VALUES = 0xffff };

typedef struct filler {
    const tt_math *math;
    const tt_stream *stream; /* that all is configured for: NULL for products */
    bool configured;
    uint32_t rows, columns; /* of a stream in rows, or 0 */
    bool far_apart;         /* its pitch is more than the unpacker can step */
    struct unpacker {
        uint32_t line;  /* where its address points, */
        uint32_t reach; /* and how far Y can go from there */
    } unpackers[UNPACKERS];
} filler;

/* ---- A product ----
 * A phase takes each face of SrcA in turn, with four groups of rows of SrcB, so it adds to the same rows of Dst only
 * every eighth cycle. Wormhole's instructions name four address modes, and a step to the next face swaps those with
 * another four. */

enum { STAY, NEXT_GROUP, NEXT_BAND, NEXT_FACE, RIGHT = 4, NEXT_PHASE = RIGHT + STAY };

static void set_mode(uint32_t mode, uint32_t rows_of_a, uint32_t rows_of_b, uint32_t phases) {
    PUSH(SETC16(MATH_SOURCE_MODE + MATH_SOURCE_MODE_STEP * mode, rows_of_b << 8 | rows_of_a));
    PUSH(SETC16(MATH_DST_MODE + mode, phases << 13));
    if (!TT_ON_BLACKHOLE)
        PUSH(SETC16(MATH_MODE_SWAP + mode, rows_of_a != 0));
}

/* The phases count down. Wormhole starts with the least, so that its 16-bit sum is only rounded twice at full size. */
void tt_trays_start(void) {
    set_mode(STAY, 0, 0, 0);
    for (uint32_t side = 0; side <= RIGHT; side += RIGHT) {
        set_mode(side + NEXT_GROUP, 0, FPU_ROWS, 0);
        set_mode(side + NEXT_BAND, 0, TT_BAND_ROWS - FPU_ROWS, 0);
        set_mode(side + NEXT_FACE, TT_FACE_ROWS, TT_BAND_ROWS - FPU_ROWS + (side ? TT_FACE_ROWS : 0), 0);
    }
    set_mode(NEXT_PHASE, TT_FACE_ROWS, FPU_ROWS, PHASES - 1);
    if (!TT_ON_BLACKHOLE)
        ISSUE(SETC16(FIRST_PHASE, PHASES - 1));
    ISSUE(RECORD(PHASE_LENGTH));
    for (uint32_t face = 0; face < TT_FACES_IN_TILE; face++) {
        const uint32_t side = face % 2 * RIGHT, row = face % 2 * TT_FACE_ROWS;
        PUSH(MVMUL(side + NEXT_GROUP, row));
        PUSH(MVMUL(side + NEXT_BAND, row + FPU_ROWS));
        PUSH(MVMUL(side + NEXT_GROUP, row + TT_BAND_ROWS));
        PUSH(MVMUL(face + 1 == TT_FACES_IN_TILE ? NEXT_PHASE : side + NEXT_FACE, row + TT_BAND_ROWS + FPU_ROWS));
    }
    ISSUE(RECORD(TT_FACE_ROWS) | AT_PLACE(PHASE_LENGTH));
    for (uint32_t row = 0; row < TT_FACE_ROWS; row++)
        ISSUE(UNPACR(0) | UNPACK_NEXT_ROW);
    ISSUE(SETRWC(0));
    ISSUE(CLEAR_ADC_XY(UNPACKER_B));
    ISSUE(CLEAR_ADC_ZW(UNPACKER_B));
    ISSUE(SETADCXX(UNPACKER_B, TT_TILE * TT_TILE));
}

TT_INLINE void multiply(void *unit, tt_spot to, bool adds) {
    (void)unit;
    if (!adds) {
        const uint32_t clear = ZEROACC(TT_ON_BLACKHOLE, to.row / TT_FACE_ROWS);
        PUSH(SET_DST_ROW(to.row));
        PUSH(clear), PUSH(clear + 1), PUSH(clear + 2), PUSH(clear + 3);
    }
#pragma unroll
    for (uint32_t phase = 0; phase < PHASES; phase++)
        ISSUE(REPLAY(PHASE_LENGTH));
    ISSUE(SETRWC(RELEASE_A | RELEASE_B));
}

/* ---- Configuration ---- */

/* Y counts the rows of a stream in rows, those of a block float's faces, and otherwise lines. */
static void configure_unpacker(filler *it, uint32_t which, const tt_stream *stream, bool direct) {
    const uint32_t words = which * UNPACKER_B_WORDS;
    const tt_format format = stream->type == TT_BFLOAT16 ? FORMAT_BFLOAT16 : tt_format_of(stream->type);
    const uint32_t bytes = tt_format_bytes(format);
    const uint32_t values = (stream->form == TT_ROWS ? stream->pitch : TT_LINE) / bytes & MOST_ROW_VALUES;
    tt_tensix_configure(UNPACK_DESCRIPTOR + words, values << 16 | UNPACK_UNCOMPRESSED | format);
    tt_tensix_configure(UNPACK_DIMENSIONS + words, 1 << 16 | TT_SLOT_ROWS);
    tt_tensix_configure(UNPACK_MODE + words,
                        UNPACK_FULL_SPEED | (format == FORMAT_FLOAT32 && !direct ? FORMAT_TF32 : format));
    tt_tensix_configure(UNPACK_FLAGS + words, direct << 4 | 1);
    it->unpackers[which].reach = tt_is_block_float(stream->type) || stream->form == TT_ROWS ? 1 : UNPACK_REACH;
    if (which == B)
        return;
    tt_tensix_configure(UNPACK_X_SIZE, values);
    tt_tensix_configure(UNPACK_OUT_XY, TT_FACE * bytes << TT_BY_CHIP(12, 16));
    PUSH(SETC16(SOURCE_A_ADDRESSING, direct ? 0 : 4));
    ISSUE(SETADCXX(UNPACKER_A, TT_TILE * TT_TILE));
    ISSUE(SETADC(UNPACKER_A, OUT_Y, 0));
}

/* The packer's format shares a word with the FPU's. It is the same all through a block. */
static void configure_fpu(filler *it, tt_format source, bool products) {
    const tt_dtype packed = tt_packed_stream(it->math, TT_TILE_JOB->block.last)->type;
    const tt_format result = packed == TT_BFLOAT16 ? FORMAT_16_BITS : FORMAT_FLOAT32;
    ISSUE(STALLWAIT(BLOCK_ALL, UNPACKERS_IDLE | FPU_IDLE));
    tt_tensix_configure(ALU_FORMATS, ALU_FORMATS_OF(source, result, products && TT_ON_BLACKHOLE));
    tt_tensix_configure(ALU_ZEROS, products ? 0 : KEEP_DENORMALS);
}

static __attribute__((noinline)) void configure(filler *it, const tt_stream *stream) {
    const tt_stream *streams = it->math->streams;
    if (!stream) {
        const bool wide = streams[0].type == TT_FLOAT32 || streams[1].type == TT_FLOAT32;
        configure_fpu(it, wide ? FORMAT_TF32 : FORMAT_BFLOAT16, true);
        configure_unpacker(it, B, &streams[0], false);
        configure_unpacker(it, A, &streams[1], false);
        return;
    }
    configure_fpu(it, FORMAT_BFLOAT16, false);
    configure_unpacker(it, A, stream, stream->type == TT_FLOAT32);
    it->rows = stream->form == TT_ROWS ? tt_stream_rows(it->math, stream) : 0;
    it->columns = tt_stream_columns(it->math, stream);
    it->far_apart = stream->pitch > MOST_ROW_VALUES;
}

TT_INLINE void prepare(void *unit, const tt_stream *stream) {
    filler *it = unit;
    if (!it->configured || !tt_unpacked_alike(it->stream, stream))
        configure(it, stream);
    it->configured = true;
    it->stream = stream;
}

/* ---- Unpacking ---- */

/* Moving the address waits for the unpacker, so tiles that Y can reach do without. */
TT_INLINE void aim(filler *it, uint32_t which, uint32_t address) {
    struct unpacker *unpacker = &it->unpackers[which];
    const uint32_t line = address / TT_LINE;
    if (line - unpacker->line >= unpacker->reach) {
        unpacker->line = line;
        TT_WRITE_CONFIG(UNPACK_ADDRESS + which * UNPACKER_B_WORDS, line - 1, UNPACKERS_IDLE);
    }
    PUSH(SETADC(UNPACKER_A + which, IN_Y, line - unpacker->line));
}

TT_INLINE void fetch(void *unit, uint32_t left, uint32_t right) {
    filler *it = unit;
    aim(it, B, left);
    aim(it, A, right);
    ISSUE(UNPACR(1));
    ISSUE(UNPACR(1) | ON_UNPACKER_B);
}

/* `count` rows of a face, from the unpacker's row `from`. The last of a tile hands SrcA over. */
TT_INLINE void unpack_face(uint32_t from, uint32_t column, uint32_t to, uint32_t count, bool last) {
    PUSH(SETADC(UNPACKER_A, IN_Y, from));
    PUSH(SETADCXX(UNPACKER_A, column + TT_FACE) | column);
    PUSH(SETADC(UNPACKER_A, OUT_Y, to + column));
    if (count > 1)
        PUSH(REPLAY(count - 1) | AT_PLACE(PHASE_LENGTH));
    PUSH(UNPACR(last));
}

TT_INLINE void unpack_band(const filler *it, uint32_t from, uint32_t to, uint32_t count, bool last) {
    if (it->columns > TT_FACE)
        unpack_face(from, TT_FACE, to, count, false);
    unpack_face(from, 0, to, count, last);
    ISSUE(NOP);
}

static __attribute__((noinline)) void unpack_lone_rows(filler *it, uint32_t address, uint32_t to, bool direct) {
    for (uint32_t row = 0; row < it->rows; row++) {
        aim(it, A, address + row * it->stream->pitch);
        unpack_band(it, 0, to + row / TT_FACE * TT_BAND_ROWS + row % TT_FACE, 1, !direct && row + 1 == it->rows);
    }
}

/* A row of a face at a time, as Blackhole's tilizing would shuffle the faces' rows. */
TT_INLINE void unpack_rows(filler *it, uint32_t address, uint32_t to, bool direct) {
    const uint32_t rows = it->rows;
    aim(it, A, address);
    if (rows > TT_FACE)
        unpack_band(it, TT_FACE, to + TT_BAND_ROWS, rows - TT_FACE, false);
    unpack_band(it, 0, to, rows < TT_FACE ? rows : TT_FACE, !direct);
}

/* Float32 goes straight to Dst, and the rest through SrcA to 16 bits. Neither way changes a value. */
static void place(void *unit, uint32_t address, tt_spot to) {
    filler *it = unit;
    const bool direct = to.view == VIEW_32_BITS;
    const uint32_t row = direct ? to.row : 0;
    if (!it->rows) {
        aim(it, A, address);
        PUSH(SETADC(UNPACKER_A, OUT_Y, row));
        PUSH(UNPACR(!direct));
    } else if (it->far_apart) {
        unpack_lone_rows(it, address, row, direct);
    } else {
        unpack_rows(it, address, row, direct);
    }
    PUSH(SET_DST_ROW(to.row));
    if (direct) {
        ISSUE(STALLWAIT(BLOCK_ALL, UNPACKERS_IDLE));
        return;
    }
#pragma unroll
    for (uint32_t group = 0; group < TT_SLOT_ROWS; group += FPU_ROWS)
        ISSUE(MOVA2D(group));
    ISSUE(SETRWC(RELEASE_A));
}

/* ---- Trays ---- */

TT_INLINE void open_tray(void *unit, uint32_t tray) {
    (void)unit;
    PUSH(SEMWAIT(TT_TRAY_FULL + tray, WHILE_FULL));
}

TT_INLINE void close_tray(void *unit, uint32_t tray) {
    (void)unit;
    ISSUE(STALLWAIT(BLOCK_ALL, FPU_IDLE));
    PUSH(SEMPOST(TT_TRAY_FULL + tray));
}

void tt_trays_fill(void) {
    static const tt_recipe_calls calls = {open_tray, close_tray, prepare, place, fetch, multiply};
    enum { NOWHERE = 1U << 30 };
    tt_math_job job;
    filler it = {&job.math, .unpackers = {{NOWHERE}, {NOWHERE}}};
    tt_fetch_job(&job);
    tt_cook_job(&job, &calls, &it, 0);
}
