#include "tests/support/rig.h"

#include <stdlib.h>
#include <string.h>

void rig_note(rig *it, tt_status status) {
    if (it->failure)
        tt_status_free(status);
    else
        it->failure = status;
}

static tt_status open_program(rig *it, const char *machine) {
    const tt_backend *backend;
    tt_program *program = it->program;
    program->l1_base = RIG_L1_BASE;
    program->max_payload = TT_SMALLEST_PAYLOAD;
    TT_RESERVE(&program->arena, program->lanes, RIG_LANES);
    TT_PUSH(&program->arena, program->passes, (tt_pass){"test", "test", 0});
    TT_TRY(tt_machine_find(machine, &program->arena, &program->machine));
    TT_TRY(tt_backend_find(it->backend, &backend));
    return backend->discover ? backend->discover(&program->machine) : TT_OK;
}

void rig_open(rig *it, const char *machine, const char *backend) {
    *it = (rig){.backend = backend, .random = 1, .next_address = RIG_L1_BASE};
    if (tt_program_create(&it->program))
        abort();
    rig_note(it, open_program(it, machine));
}

void rig_close(rig *it) {
    tt_runner_close(it->runner);
    tt_program_free(it->program);
    tt_status_free(it->failure);
}

tt_end rig_near(const rig_buffer *buffer, uint32_t offset) {
    return (tt_end){.buffer = buffer->index, .address = buffer->address + offset};
}

tt_end rig_far(const rig_buffer *buffer, uint32_t offset, uint32_t chunk_bytes) {
    return (tt_end){buffer->index, buffer->banks, buffer->address + offset, 0, chunk_bytes};
}

tt_step_draft rig_step(const tt_step *step, const tt_loop *loops) {
    tt_step_draft draft = {0};
    memcpy(&draft, step, sizeof *step);
    for (; loops && loops->count; loops++)
        memcpy(draft.room + sizeof *step + draft.step.loop_count++ * sizeof *loops, loops, sizeof *loops);
    return draft;
}

static tt_status encode(rig *it, tt_words *list, tt_move_draft move) {
    move.from_nodes = move.from.banks ? it->buffers[move.from.buffer].nodes : NULL;
    move.to_nodes = move.to.banks ? it->buffers[move.to.buffer].nodes : NULL;
    while (move.loops[move.loop_count].count)
        move.loop_count++;
    move.step_count = 1;
    while (move.step_count < TT_MOST_STEPS && move.steps[move.step_count].step.size)
        move.step_count++;
    return tt_encode_move(&it->program->arena, list, &move);
}

void rig_move(rig *it, tt_lane_program *lane, tt_move_draft move) {
    rig_note(it, encode(it, &lane->commands, move));
}

static tt_status add_port(rig *it, const rig_buffer *buffer, uint32_t chip, bool input) {
    const uint32_t count = buffer->banks * buffer->bytes;
    const tt_end array = {.buffer = TT_NO_BUFFER}, banks = rig_far(buffer, 0, buffer->bytes);
    const tt_offset in_array = {0, buffer->bytes}, in_banks = {1, 0};
    const tt_loop loops[2] = {{buffer->banks, input ? in_array : in_banks, input ? in_banks : in_array}};
    const tt_step copy = {.kind = TT_COPY, .from_type = TT_UINT8, .to_type = TT_UINT8, .size = buffer->bytes};
    __auto_type tensors = input ? &it->program->input_tensors : &it->program->output_tensors;
    TT_PUSH(&it->program->arena, *tensors, (tt_tensor_info){"bytes", TT_UINT8, 1, {count}, count});
    tt_port port = {.tensor = (uint32_t)tensors->count - 1, .chip = chip, .buffer = buffer->index};
    TT_TRY(encode(it, &port.moves,
                  (tt_move_draft){
                      .from = input ? array : banks, .to = input ? banks : array, .steps = {rig_step(&copy, loops)}}));
    if (input)
        TT_PUSH(&it->program->arena, it->program->inputs, port);
    else
        TT_PUSH(&it->program->arena, it->program->outputs, port);
    return TT_OK;
}

static tt_status add_buffer(rig *it, rig_buffer *buffer, uint32_t chip, uint32_t node) {
    tt_arena *arena = &it->program->arena;
    tt_buffer entry = {"bytes", "bytes", tt_bits_of(chip), .address = buffer->address, .bytes = buffer->bytes};
    for (uint32_t bank = 0; bank < buffer->banks; bank++) {
        buffer->nodes[bank] = (uint8_t)(node + bank * (tt_is_dram(node) ? TT_DRAM_PORTS : 1));
        tt_bits_add(&entry.nodes, buffer->nodes[bank]);
    }
    TT_PUSH(arena, it->program->buffers, entry);
    const size_t bytes = (size_t)buffer->banks * buffer->bytes;
    TT_NEW(arena, buffer->before, bytes);
    TT_NEW(arena, buffer->after, bytes);
    for (size_t i = 0; i < bytes; i++)
        buffer->before[i] = (uint8_t)tt_random(&it->random);
    TT_TRY(add_port(it, buffer, chip, true));
    return add_port(it, buffer, chip, false);
}

rig_buffer *rig_add_buffer(rig *it, uint32_t chip, uint32_t node, uint32_t banks, uint32_t bytes) {
    const uint32_t index = (uint32_t)it->program->buffers.count;
    rig_buffer *buffer = &it->buffers[index];
    *buffer = (rig_buffer){index, it->next_address, (uint32_t)tt_round_up(bytes, TT_BUFFER_ALIGNMENT), banks};
    it->next_address += buffer->bytes;
    rig_note(it, add_buffer(it, buffer, chip, node));
    return buffer;
}

tt_lane_program *rig_add_lane(rig *it, uint32_t chip, uint32_t node, uint32_t lane) {
    tt_lane_program *added = &it->program->lanes.items[it->program->lanes.count++];
    *added = (tt_lane_program){.chip = chip, .node = node, .lane = lane};
    return added;
}

tt_status rig_run(rig *it) {
    tt_status failure = it->failure;
    it->failure = TT_OK;
    TT_TRY(failure);
    if (!it->runner)
        TT_TRY(tt_runner_open(it->program,
                              &(tt_run_options){.backend = it->backend, .threads = 1, .numerics = it->numerics},
                              &it->runner));
    tt_array before[RIG_BUFFERS], after[RIG_BUFFERS];
    for (size_t i = 0; i < it->program->buffers.count; i++) {
        const rig_buffer *buffer = &it->buffers[i];
        before[i] = (tt_array){buffer->before, (size_t)buffer->banks * buffer->bytes, TT_UINT8};
        after[i] = (tt_array){buffer->after, before[i].count, TT_UINT8};
    }
    return tt_runner_run(it->runner, before, after, NULL);
}
