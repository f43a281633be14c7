/* A lane's steps: transfers, its own copies, and tiles for the coprocessor. */
#include "kernels/device.h"
#include "kernels/local.h"
#include "kernels/walk.h"

/* A loop of a transfer: `count` turns, from the far and near positions on. */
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

/* The two innermost loops, which need no division and no odometer. */
TT_INLINE void move_rows(const tt_dev *dev, tt_mover mover, const tt_place *far, runs row, runs rows) {
    const tt_noc_name *names = dev->nodes;
    for (; rows.count; rows.count--, tt_cursor_next(&rows.far, far), rows.near += rows.near_step) {
        row.far.bank = rows.far.bank;
        row.far.address = rows.far.address;
        row.near = rows.near;
        if (row.far.bank_step)
            move_across_banks(mover, names, far, row);
        else
            move_in_one_bank(mover, &names[far->nodes[row.far.bank]], row);
    }
}

TT_INLINE runs runs_of(tt_loop loop, tt_offsets at, const tt_place *far, uint32_t near, bool reads) {
    return (runs){tt_cursor_at(far, reads ? at.from : at.to, reads ? loop.from : loop.to),
                  near + (reads ? at.to : at.from).bytes, (reads ? loop.to : loop.from).bytes, loop.count};
}

/* Runs that are longer than a request go a slice at a time, so the length is never set inside the loops. */
TT_INLINE void transfer(tt_dev *dev, const tt_step *step, tt_place far, uint32_t near, bool reads) {
    const tt_mover mover = reads ? tt_noc_reader(dev) : tt_noc_writer(dev);
    const tt_loop inner = tt_step_loop(step, 0), outer = tt_step_loop(step, 1);
    tt_odometer odometer = {0}; /* It ends where it started. */
    for (uint32_t done = 0; done < step->size; done += TT_NOC_PACKET, far.address += TT_NOC_PACKET) {
        const uint32_t left = step->size - done;
        tt_noc_await(mover.buffer);
        TT_REGISTER(mover.buffer + TT_NOC_LENGTH) = left < TT_NOC_PACKET ? left : TT_NOC_PACKET;
        do {
            move_rows(dev, mover, &far, runs_of(inner, odometer.at, &far, near + done, reads),
                      runs_of(outer, odometer.at, &far, near + done, reads));
            dev->replies += inner.count * outer.count;
        } while (tt_odometer_next(&odometer, step, 2));
    }
}

static void multicast(tt_dev *dev, const tt_step *step, uint32_t from, const tt_place *to) {
    tt_odometer odometer = {0};
    do
        tt_dev_multicast(dev, to->nodes[0], to->nodes[1], to->address + odometer.at.to.bytes,
                         from + odometer.at.from.bytes, step->size);
    while (tt_odometer_next(&odometer, step, 0));
}

TT_INLINE void await_coprocessor(tt_dev *dev) {
    while (dev->tiles && tt_tile_job_runs()) {
    }
    dev->tiles = true;
}

/* Apart, so that a brief transfer does not pay for the registers that this needs. */
__attribute__((noinline)) static void start_step(tt_dev *dev, const tt_step *step, const tt_place *from,
                                                 const tt_place *to) {
    if (step->kind == TT_READ) {
        transfer(dev, step, *from, to->address, true);
    } else if (step->kind == TT_WRITE) {
        transfer(dev, step, *to, from->address, false);
    } else if (step->kind == TT_MULTICAST) {
        multicast(dev, step, from->address, to);
    } else if (step->kind == TT_TILES && step->tiles.block_ct) {
        await_coprocessor(dev);
        TT_TILE_JOB->step = step;
        TT_TILE_JOB->from = from->address;
        TT_TILE_JOB->to = to->address;
        TT_TILE_JOB->math = 0;
        tt_tile_job_start();
    } else {
        tt_local_step(step, tt_dev_l1(dev, from->address), tt_dev_l1(dev, to->address));
        tt_settle(dev->scratch);
    }
}

TT_INLINE void transfer_briefly(tt_dev *dev, const tt_step *step, const tt_place *far, uint32_t near, bool reads) {
    const tt_mover mover = reads ? tt_noc_reader(dev) : tt_noc_writer(dev);
    const tt_noc_name name = dev->nodes[far->nodes[0]];
    const tt_loop loop = tt_step_loop(step, 0);
    const tt_offset stride = reads ? loop.from : loop.to;
    const uint32_t size = step->size, far_step = stride.bytes + stride.chunks * far->chunk_bytes;
    uint32_t address = far->address + far->chunk * far->chunk_bytes;
    for (uint32_t left = loop.count; left; left--, address += far_step, near += (reads ? loop.to : loop.from).bytes)
        tt_noc_run(dev, mover, &name, address, near, size, 1);
}

void tt_dev_step(tt_dev *dev, const tt_step *step, const tt_place *from, const tt_place *to) {
    if (step->kind == TT_READ && tt_transfer_is_brief(step, from->banks))
        transfer_briefly(dev, step, from, to->address, true);
    else if (step->kind == TT_WRITE && tt_transfer_is_brief(step, to->banks))
        transfer_briefly(dev, step, to, from->address, false);
    else
        start_step(dev, step, from, to);
}

void tt_dev_compute(tt_dev *dev, const tt_math *math, const tt_math_block *block) {
    await_coprocessor(dev);
    TT_TILE_JOB->math = math;
    TT_TILE_JOB->block = *block;
    tt_tile_job_start();
}
