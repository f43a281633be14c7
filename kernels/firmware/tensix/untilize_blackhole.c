/* Pack untilize on Blackhole. A strided PACR reads the same row of two neighbouring faces, which is a row of a tile.
 * Each row of the result is a stream of its own, and the packer's output counter supplies the pitch at no cost. */
#include "kernels/firmware/tensix/pack.h"

enum { NEXT_TILE, NEXT_ROW }; /* address modes */

void tt_untilize_configure(tt_untilizer *it, const tt_plan *plan) {
    *it = (tt_untilizer){0};
    tt_packer_configure(plan, 0, 0, 0, 0);
    tt_packer_set_strides(plan, TT_FACE_ROWS, 1);
    tt_tensix_configure(PACK_OUT_XY, plan->pitch << 16);
    ISSUE(SETADCXX(PACKERS, TT_FACE));
    ISSUE(SETC16(PACK_MODE + NEXT_TILE, TT_SLOT_ROWS / TT_FACE_ROWS));
    ISSUE(SETC16(PACK_MODE + NEXT_ROW, Y_CLEAR | Z_STEP | OUT_Y_STEP));
}

void tt_untilize_record(tt_untilizer *it, const tt_plan *plan) {
    const uint32_t ports = plan->tiles.columns == TT_TILE ? 3 : 1;
    tt_tensix_record(it->ct);
    for (uint32_t tile = 1; tile < it->ct; tile++)
        PUSH(PACR(NEXT_TILE, ports, PACK_STRIDED));
    PUSH(PACR(NEXT_ROW, ports, PACK_STRIDED | PACK_LAST));
}

void tt_untilize(const tt_untilizer *it, const tt_plan *plan, uint32_t row, uint32_t address) {
    (void)it;
    const uint32_t rows = plan->tiles.rows;
    tt_packer_aim(address, row);
    PUSH(MOP(rows < TT_FACE ? rows : TT_FACE));
    ISSUE(SETADC(PACKERS, IN_Z, 0));
    if (rows > TT_FACE) {
        PUSH(SETADC(PACKERS, IN_W, row / TT_BAND_ROWS + 1));
        PUSH(MOP(rows - TT_FACE));
        ISSUE(SETADC(PACKERS, IN_Z, 0));
    }
    ISSUE(SETADC(PACKERS, OUT_Y, 0));
}
