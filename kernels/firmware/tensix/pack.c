/* TRISC 2: blocks from Dst to L1, as tiles or as rows. */
#include "kernels/firmware/tensix/pack.h"

#include "kernels/firmware/tensix/compute.h"

void tt_pack_main(void);
TT_ENTRY("pack", 2048, "call tt_pack_main");

void tt_packer_configure(const tt_plan *plan, uint32_t index, uint32_t row, uint32_t offset, uint32_t exponent_bytes) {
    enum { UNCOMPRESSED = 1 };
    const uint32_t address = PACK_ADDRESS + index % 2 * 28 + index / 2 * 40;
    tt_tensix_configure(address - 1, exponent_bytes / TT_LINE << 16);
    tt_tensix_configure(address, offset / TT_LINE - 1);
    tt_tensix_configure(address + 1, plan->result << 8 | plan->packed << 4 | UNCOMPRESSED);
    tt_tensix_configure(PACK_FIRST_ROW + index, plan->result_row + row);
}

void tt_packer_set_strides(const tt_plan *plan, uint32_t y_rows, uint32_t z_rows) {
    const uint32_t row = TT_FACE * tt_format_bytes(plan->result), shift = TT_BY_CHIP(12, 16);
    tt_tensix_configure(PACK_IN_XY, y_rows * row << shift);
    tt_tensix_configure(PACK_IN_ZW, TT_BAND_ROWS * row << shift | z_rows * row);
}

/* ---- Tiles: Y counts rows, and Z the faces or bands that follow each other ---- */

enum { NEXT_ROWS, NEXT_FACE, SAME_BAND, NEXT_TILE }; /* address modes */

/* Wormhole's packers each take a face of a full tile. Returns the length of what it records. */
static uint32_t configure_four_faces(const tt_plan *plan) {
    const uint32_t exponents = tt_is_block_float(plan->to_type) ? TT_FACE : 0;
    const uint32_t codes = tt_tile_bytes(plan->to_type, TT_FACE * TT_FACE) - exponents;
    for (uint32_t i = 0; i < TT_PACKERS; i++) {
        const uint32_t values = TT_PACKERS * exponents + i * codes, offset = exponents ? i * exponents : values;
        tt_packer_configure(plan, i, i * TT_FACE_ROWS, offset, values - offset);
    }
    ISSUE(SETADCXX(PACKERS, TT_FACE * TT_FACE));
    tt_tensix_record(1);
    PUSH(PACR(NEXT_TILE, 15, PACK_LAST));
    return 1;
}

/* The packer or the ports that read `rows` rows of a face in one PACR. */
static uint32_t readers(const tt_plan *plan, uint32_t rows, bool right) {
    if (plan->interleaved)
        return right ? 0xa : 0x5;
    return TT_BY_CHIP(1, rows == 4 ? 0 : (1U << rows) - 1);
}

/* One stream, face after face. Returns the length of what it records. */
static uint32_t configure_stream(const tt_plan *plan) {
    const uint32_t most = TT_BY_CHIP(TT_FACE, plan->interleaved ? 2 : 4);
    const uint32_t rows = plan->face_rows < most ? plan->face_rows : most, reads = plan->face_rows / rows;
    const uint32_t faces = plan->faces_across * plan->faces_down;
    const uint32_t exponents =
        tt_is_block_float(plan->to_type) ? tt_exponent_bytes(faces * plan->face_rows * TT_FACE) : 0;
    for (uint32_t i = 0; i < TT_PACKERS; i++)
        tt_packer_configure(plan, i, 0, 0, exponents);
    PUSH(SETADCXX(PACKERS, TT_BY_CHIP(rows, 1) * TT_FACE));
    tt_tensix_record(faces * reads);
    for (uint32_t face = 0; face < faces; face++) {
        const uint32_t units = readers(plan, rows, face % 2);
        for (uint32_t read = 1; read < reads; read++)
            PUSH(PACR(NEXT_ROWS, units, 0));
        if (face + 1 == faces)
            PUSH(PACR(NEXT_TILE, units, PACK_LAST));
        else
            PUSH(PACR(plan->interleaved && face % 2 == 0 ? SAME_BAND : NEXT_FACE, units, 0));
    }
    return faces * reads;
}

static uint32_t configure_tiles(const tt_plan *plan) {
    tt_packer_set_strides(plan, 1, plan->interleaved || plan->faces_across == 1 ? TT_BAND_ROWS : TT_FACE_ROWS);
    ISSUE(SETC16(PACK_MODE + NEXT_ROWS, 4));
    ISSUE(SETC16(PACK_MODE + NEXT_FACE, Y_CLEAR | Z_STEP));
    ISSUE(SETC16(PACK_MODE + SAME_BAND, Y_CLEAR));
    ISSUE(SETC16(PACK_MODE + NEXT_TILE, Y_CLEAR | Z_CLEAR));
    if (!TT_ON_BLACKHOLE && plan->faces_across * plan->faces_down == TT_PACKERS)
        return configure_four_faces(plan);
    return configure_stream(plan);
}

static void pack_tiles(const tt_thread *thread, uint32_t length) {
    const tt_block block = thread->block;
    const uint32_t across = thread->across.to.bytes;
    for (uint32_t r = 0, row = block.dst; r < block.rt; r++) {
        uint32_t address = block.to + r * thread->down.to.bytes;
        for (uint32_t left = block.ct; left; left--, row += TT_SLOT_ROWS, address += across) {
            tt_packer_aim(address, row);
            PUSH(REPLAY(length));
        }
    }
}

/* ---- Jobs ---- */

typedef struct packer {
    tt_thread thread;
    tt_untilizer untilizer;
    uint32_t tile_length; /* of what is recorded for a tile; 0 when untilizing */
    uint32_t results;
} packer;

static void start(void) {
    tt_thread_start();
    tt_tensix_configure(PACK_EDGE, 0xffff); /* all columns */
    for (uint32_t i = 0; i < TT_PACKERS; i++)
        tt_tensix_configure(PACK_COUNTERS + i, TT_FACE << 8);
}

static void configure(packer *it) {
    enum { READ_32_BITS = 1, READ_UNSIGNED = 2 };
    const tt_plan *plan = &it->thread.plan;
    const uint32_t bytes = plan->result == FORMAT_INT8 ? READ_UNSIGNED : 0;
    tt_tensix_configure(PACK_READ, plan->result == FORMAT_16_BITS ? 0 : READ_32_BITS | bytes);
    ISSUE(CLEAR_ADC_XY(PACKERS));
    ISSUE(CLEAR_ADC_ZW(PACKERS));
    it->tile_length = plan->tiles.to_form == TT_ROWS ? 0 : configure_tiles(plan);
    if (!it->tile_length)
        tt_untilize_configure(&it->untilizer, plan);
}

TT_INLINE void pack_row(packer *it, uint32_t ct, uint32_t row, uint32_t address) {
    if (it->untilizer.ct != ct) {
        it->untilizer.ct = ct;
        tt_untilize_record(&it->untilizer, &it->thread.plan);
    }
    tt_untilize(&it->untilizer, &it->thread.plan, row, address);
}

static void pack_step(packer *it) {
    const tt_block *block = &it->thread.block;
    if (tt_thread_begin(&it->thread))
        configure(it);
    do {
        ISSUE(SEMWAIT(TT_HALVES_FULL, WHILE_ZERO));
        if (it->tile_length)
            pack_tiles(&it->thread, it->tile_length);
        for (uint32_t r = 0; !it->tile_length && r < block->rt; r++)
            pack_row(it, block->ct, block->dst + r * block->ct * TT_SLOT_ROWS,
                     block->to + r * it->thread.down.to.bytes);
        ISSUE(STALLWAIT(BLOCK_ALL, PACKERS_IDLE));
        ISSUE(SEMGET(TT_HALVES_FULL));
    } while (tt_thread_next(&it->thread));
}

/* `lone_rows` are too far apart for the packer's own stride, and go one by one. */
static void pack_result(packer *it, const tt_stream *stream, uint32_t address, uint32_t lone_rows) {
    const uint32_t first = tt_result_spot(stream->type).row;
    ISSUE(SEMWAIT(TT_RESULT_FULL, WHILE_ZERO));
    if (it->tile_length) {
        tt_packer_aim(address, first);
        PUSH(REPLAY(it->tile_length));
    } else {
        for (uint32_t row = 0; !row || row < lone_rows; row++) {
            PUSH(SETADC(PACKERS, IN_Z, row % TT_FACE));
            pack_row(it, 1, first + row / TT_FACE * TT_BAND_ROWS, address + row * stream->pitch);
        }
    }
    ISSUE(STALLWAIT(BLOCK_ALL, PACKERS_IDLE));
    ISSUE(SEMGET(TT_RESULT_FULL));
    TT_TILE_JOB->results = ++it->results;
}

/* To the packer, a result of maths is a tile that is copied in its own type. */
static __attribute__((noinline)) void pack_results(packer *it) {
    uint32_t index[TT_MATH_LOOPS] = {0};
    tt_math_job job;
    tt_fetch_job(&job);
    const tt_math *math = &job.math;
    const tt_stream *stream = tt_packed_stream(math, job.block.last);
    const uint32_t lone_rows = TT_ON_BLACKHOLE && stream->pitch > UINT16_MAX ? math->rows : 0;
    const tt_tiles tiles = {
        TT_FACES, stream->form, TT_TILE, TT_TILE, lone_rows ? 1 : math->rows, tt_stream_columns(math, stream)};
    if (tt_thread_plan(&it->thread, &(tt_step){TT_TILES, 0, stream->type, stream->type, stream->pitch, .tiles = tiles}))
        configure(it);
    do
        pack_result(it, stream, tt_packed_address(&job.block), lone_rows);
    while (tt_next_result(math, index, &job.block));
}

void tt_pack_main(void) {
    packer it = {0};
    start();
    for (;;) {
        if (tt_thread_wait(TT_UNPACK_CORE))
            pack_results(&it);
        else
            pack_step(&it);
        tt_thread_end(TT_PACK_CORE);
    }
}
