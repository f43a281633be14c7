/* Computes. As on the chip, the reads for one block overlap the maths of the one before: they are put off until the
 * lane waits for them, and the maths prefetches their sources. Whole tiles are then not copied to the stage at all, as
 * their source cannot change before the lane's next fence. A shuffled run takes none of these short cuts. */
#include "hal/emulator/emulator.h"
#include "kernels/host/chip/model.h"

static bool takes_short_cuts(const tt_agent *agent) {
    const tt_load *load = agent->emulator->load;
    return !load->options.shuffle && !load->device_numerics;
}

bool tt_put_off_read(tt_agent *agent, const tt_step *step, const tt_host_place *from, const tt_host_place *to) {
    if (!takes_short_cuts(agent) || agent->lane.command->opcode != TT_COMPUTE)
        return false;
    uint32_t operand = 0;
    for (const tt_move *feed = tt_first_feed((const tt_compute *)agent->lane.command);
         !feed->step_count || tt_first_step(feed) != step; feed = tt_next_feed(feed))
        operand++;
    agent->feeds.next[operand] = (tt_host_read){step, *from, *to};
    agent->has_reads = true;
    return true;
}

void tt_finish_reads(tt_agent *agent) {
    const tt_math *math = &((const tt_compute *)agent->lane.command)->math;
    for (uint32_t i = 0; i < math->operand_count; i++) {
        tt_host_read *read = &agent->feeds.next[i];
        if (read->step && tt_can_skip_read(math, i, read->step))
            agent->feeds.skipped[i] = *read;
        else if (read->step)
            tt_host_step(read->step, &read->from, &read->to, false);
        read->step = NULL;
    }
    agent->has_reads = false;
}

static void describe_feeds(tt_agent *agent, const tt_compute *compute) {
    tt_host_feeds *feeds = &agent->feeds;
    const tt_move *feed = tt_first_feed(compute);
    feeds->prefetching = tt_bytes_stream(agent->emulator->bytes);
    for (uint32_t i = 0; i < compute->math.operand_count; i++, feed = tt_next_feed(feed)) {
        feeds->cold[i] = !feed->step_count;
        feeds->next_block[i] = feed->loop_count ? feed->loops[0].from.bytes : 0;
    }
    feeds->cold[TT_MATH_RESULT] = !feed->step_count;
    feeds->next_block[TT_MATH_RESULT] = feed->loop_count ? feed->loops[0].to.bytes : 0;
    feeds->streaming = !feed->step_count && agent->emulator->buffer_streams[feed->to.buffer];
    agent->streamed |= feeds->streaming;
}

void tt_agent_compute(tt_dev *dev, const tt_math *math, const tt_math_block *block) {
    tt_agent *agent = (tt_agent *)dev;
    const tt_load *load = agent->emulator->load;
    if (load->device_numerics) {
        tt_chip_math(math, block, dev->l1, load->program->machine.arch->id == TT_BLACKHOLE);
        return;
    }
    if (takes_short_cuts(agent))
        describe_feeds(agent, (const tt_compute *)agent->lane.command);
    tt_host_math(math, block, dev->l1, &agent->feeds);
    for (uint32_t i = 0; i < math->operand_count; i++)
        agent->feeds.skipped[i].step = NULL;
}
