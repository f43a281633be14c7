/* Pack untilize on Wormhole. Each of the four packers writes a quarter of the rows, a row of a face for each PACR.
 * Rows that follow each other are one stream; otherwise each is its own, and the address moves on between them. */
#include "kernels/firmware/tensix/pack.h"

enum { NEXT_FACE, NEXT_TILE, NEXT_ROW, LAST_ROW }; /* address modes */
enum { PITCH_GPR = TT_ADDRESS_GPR + 1 };

void tt_untilize_configure(tt_untilizer *it, const tt_plan *plan) {
    const uint32_t rows = plan->tiles.rows, faces = plan->tiles.columns / TT_FACE;
    /* A packer cannot cross from the upper faces to the lower ones within a MOP. */
    const bool quarters = rows == TT_TILE || (rows <= TT_FACE && rows % TT_PACKERS == 0);
    *it = (tt_untilizer){.packers = quarters ? TT_PACKERS : 1};
    for (uint32_t i = 0; i < TT_PACKERS; i++) {
        const uint32_t first = i * rows / TT_PACKERS;
        tt_packer_configure(plan, i, first / TT_FACE * TT_BAND_ROWS + first % TT_FACE, first * plan->pitch, 0);
    }
    tt_packer_set_strides(plan, TT_FACE_ROWS, 1);
    tt_tensix_set_gpr(PITCH_GPR, plan->pitch / TT_LINE);
    ISSUE(SETADCXX(PACKERS, TT_FACE));
    ISSUE(SETC16(PACK_MODE + NEXT_FACE, 1));
    PUSH(SETC16(PACK_MODE + NEXT_TILE, TT_SLOT_ROWS / TT_FACE_ROWS + 1 - faces));
    ISSUE(SETC16(PACK_MODE + NEXT_ROW, Y_CLEAR | Z_STEP));
    ISSUE(SETC16(PACK_MODE + LAST_ROW, Y_CLEAR | Z_CLEAR));
}

/* The address of the next row is worked out and set between the PACRs of this one, while the packers are at work. */
void tt_untilize_record(tt_untilizer *it, const tt_plan *plan) {
    const uint32_t faces = plan->tiles.columns / TT_FACE, reads = it->ct * faces, units = (1U << it->packers) - 1;
    it->gap = plan->pitch != reads * TT_FACE * tt_element_bytes(plan->to_type);
    tt_tensix_record(reads + (it->gap ? 2 + (reads == 1) : 0));
    for (uint32_t read = 1; read <= reads; read++) {
        if (read == reads)
            PUSH(PACR(NEXT_ROW, units, it->gap ? PACK_LAST : 0));
        else
            PUSH(PACR(read % faces ? NEXT_FACE : NEXT_TILE, units, 0));
        if (it->gap && read == 1)
            ISSUE(ADDDMAREG(TT_ADDRESS_GPR, TT_ADDRESS_GPR, PITCH_GPR));
        if (it->gap && (read + 1 == reads || reads == 1))
            ISSUE(REG2FLOP(PACK_ADDRESS, TT_ADDRESS_GPR));
    }
    if (it->gap && reads == 1)
        ISSUE(NOP);
}

TT_INLINE void untilize_rows(const tt_untilizer *it, uint32_t row, uint32_t address, uint32_t rows_each) {
    tt_packer_aim(address, row);
    PUSH(MOP(rows_each));
    if (it->gap)
        ISSUE(SETADC(PACKERS, IN_Z, 0));
    else
        PUSH(PACR(LAST_ROW, (1U << it->packers) - 1, PACK_FLUSH));
}

void tt_untilize(const tt_untilizer *it, const tt_plan *plan, uint32_t row, uint32_t address) {
    const uint32_t rows = plan->tiles.rows;
    if (it->packers == TT_PACKERS) {
        untilize_rows(it, row, address, rows / TT_PACKERS);
        return;
    }
    untilize_rows(it, row, address, rows < TT_FACE ? rows : TT_FACE);
    if (rows > TT_FACE)
        untilize_rows(it, row + TT_BAND_ROWS, address + TT_FACE * plan->pitch, rows - TT_FACE);
}
