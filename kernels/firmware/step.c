/* A lane's steps: transfers, its own copies, and tiles for the coprocessor. */
#include "kernels/device.h"
#include "kernels/local.h"
#include "kernels/walk.h"

/* The innermost loop of a transfer: `count` runs, from the far and near positions on. */
typedef struct runs {
    tt_cursor far;
    uint32_t near, near_step, count;
} runs;

TT_INLINE void move_next(tt_mover mover, runs *it) {
    tt_noc_await(mover.buffer);
    tt_noc_go(mover, it->far.address, it->near);
    it->far.address += it->far.address_step;
    it->near += it->near_step;
}

TT_INLINE void move_in_one_bank(tt_mover mover, const tt_noc_name *name, runs it) {
    enum { UNROLLED = 8 };
    it.far.address = tt_noc_address(name, it.far.address);
    tt_noc_await(mover.buffer);
    TT_REGISTER(mover.far + TT_NOC_XY) = name->xy;
    for (uint32_t left = it.count % UNROLLED; left; left--)
        move_next(mover, &it);
    for (uint32_t left = it.count / UNROLLED; left; left--) {
#pragma unroll
        for (int i = 0; i < UNROLLED; i++)
            move_next(mover, &it);
    }
}

TT_INLINE void move_across_banks(tt_mover mover, const tt_noc_name *names, const tt_place *place, runs it) {
    for (; it.count; it.count--, tt_cursor_next(&it.far, place), it.near += it.near_step) {
        const tt_noc_name *name = &names[place->nodes[it.far.bank]];
        const uint32_t xy = name->xy, far = tt_noc_address(name, it.far.address);
        tt_noc_await(mover.buffer);
        TT_REGISTER(mover.far + TT_NOC_XY) = xy;
        tt_noc_go(mover, far, it.near);
    }
}

/* Runs that are longer than a request go a slice at a time, so the length is never set inside the loops. */
TT_INLINE void transfer(tt_dev *dev, const tt_step *step, tt_place far, uint32_t near, bool reads) {
    const tt_mover mover = reads ? tt_noc_reader(dev) : tt_noc_writer(dev);
    const tt_noc_name *names = dev->nodes;
    const tt_loop inner = tt_step_loop(step, 0);
    tt_odometer odometer = {0}; /* It ends where it started. */
    for (uint32_t done = 0; done < step->size; done += TT_NOC_PACKET, far.address += TT_NOC_PACKET) {
        tt_noc_await(mover.buffer);
        TT_REGISTER(mover.buffer + TT_NOC_LENGTH) =
            step->size - done < TT_NOC_PACKET ? step->size - done : TT_NOC_PACKET;
        do {
            const tt_offsets at = odometer.at;
            const runs it = {tt_cursor_at(&far, reads ? at.from : at.to, reads ? inner.from : inner.to),
                             near + done + (reads ? at.to : at.from).bytes, (reads ? inner.to : inner.from).bytes,
                             inner.count};
            if (it.far.bank_step)
                move_across_banks(mover, names, &far, it);
            else
                move_in_one_bank(mover, &names[far.nodes[it.far.bank]], it);
            dev->replies += inner.count;
        } while (tt_odometer_next(&odometer, step, 1));
    }
}

void tt_dev_step(tt_dev *dev, const tt_step *step, const tt_place *from, const tt_place *to) {
    if (step->kind == TT_READ) {
        transfer(dev, step, *from, to->address, true);
    } else if (step->kind == TT_WRITE) {
        transfer(dev, step, *to, from->address, false);
    } else if (step->kind == TT_TILES && step->tiles.block_ct) {
        while (dev->tiles && tt_tile_job_runs()) {
        }
        tt_tile_job_start(step, from->address, to->address);
        dev->tiles = true;
    } else {
        tt_local_step(step, tt_dev_l1(dev, from->address), tt_dev_l1(dev, to->address));
        tt_settle(dev->scratch);
    }
}

/* The coprocessor has no maths yet. */
void tt_dev_compute(tt_dev *dev, const tt_math *math, const tt_math_block *block) {
    (void)dev, (void)math, (void)block;
    __builtin_trap();
}
