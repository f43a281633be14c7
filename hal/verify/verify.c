#include "hal/verify.h"

#include "hal/image.h"
#include "hal/verify/checks.h"

static tt_status verify_buffer(const tt_program *program, const tt_buffer *buffer) {
    const tt_machine *machine = &program->machine;
    const uint32_t first = tt_bits_next(&buffer->nodes, 0);
    TT_REQUIRE(first < TT_BITS && tt_bits_count(&buffer->chips) && buffer->bytes, "it is empty");
    TT_EACH_BIT (chip, &buffer->chips) {
        TT_REQUIRE(chip < machine->chip_count, "%s has no chip %u", machine->name, chip);
        TT_EACH_BIT (node, &buffer->nodes)
            TT_REQUIRE(tt_chip_has_node(&machine->chips[chip], node) && node == tt_memory_node(node) &&
                           (tt_is_worker(first) ? tt_is_worker(node) : tt_is_dram(node)),
                       "node %u of chip %u cannot hold it", node, chip);
    }
    TT_REQUIRE(buffer->address % TT_BUFFER_ALIGNMENT == 0 && buffer->bytes % 4 == 0, "it is not aligned");
    TT_REQUIRE(!tt_is_worker(first) || buffer->address >= program->l1_base, "it lies in reserved L1, at %#x",
               buffer->address);
    TT_REQUIRE((uint64_t)buffer->address + buffer->bytes <=
                   (tt_is_worker(first) ? machine->arch->l1_bytes : machine->arch->dram_bank_bytes - 1),
               "it runs past the end of %s", tt_is_worker(first) ? "L1" : "DRAM");
    return TT_OK;
}

static tt_status verify_lane_list(const tt_program *program) {
    uint64_t next = 0;
    TT_EACH (lane, program->lanes) {
        TT_REQUIRE(lane->chip < program->machine.chip_count && tt_is_worker(lane->node) && lane->lane < TT_LANES &&
                       tt_chip_has_node(&program->machine.chips[lane->chip], lane->node),
                   "%s has no lane %u on node %u of chip %u", program->machine.name, lane->lane, lane->node,
                   lane->chip);
        const uint64_t position = ((uint64_t)lane->chip * TT_NODES + lane->node) * TT_LANES + lane->lane;
        TT_REQUIRE(position >= next, "%s is out of order, or listed twice", tt_lane_label(lane).text);
        next = position + 1;
    }
    return TT_OK;
}

static tt_status verify_passes(const tt_program *program) {
    TT_EACH (pass, program->passes) {
        TT_REQUIRE(pass->result < program->buffers.count, "pass '%s' writes buffer %u, which is not there", pass->name,
                   pass->result);
        TT_EACH (source, pass->sources)
            TT_REQUIRE(*source < program->buffers.count, "pass '%s' reads buffer %u, which is not there", pass->name,
                       *source);
    }
    return TT_OK;
}

static tt_status verify(const tt_program *program, tt_arena *scratch) {
    TT_REQUIRE(program->l1_base >= TT_FIRMWARE_END && program->l1_base <= program->machine.arch->l1_bytes &&
                   program->l1_base % TT_BUFFER_ALIGNMENT == 0,
               "buffers cannot start at %#x in L1", program->l1_base);
    TT_EACH (buffer, program->buffers)
        TT_TRY(tt_status_wrap(verify_buffer(program, buffer), "buffer '%s'", buffer->name));
    TT_TRY(verify_lane_list(program));
    TT_TRY(tt_verify_fabric(program, scratch));
    TT_EACH (lane, program->lanes)
        TT_TRY(tt_verify_lane(program, lane));
    TT_TRY(verify_passes(program));
    TT_TRY(tt_verify_ports(program, true));
    TT_TRY(tt_verify_ports(program, false));
    TT_TRY(tt_image_check(program, scratch));
    tt_arena_release(scratch);
    return tt_verify_order(program, scratch);
}

tt_status tt_verify(const tt_program *program) {
    tt_arena scratch = {0};
    tt_status status = verify(program, &scratch);
    tt_arena_release(&scratch);
    return status;
}
