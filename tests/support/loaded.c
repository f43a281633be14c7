#include "tests/support/loaded.h"

#include <math.h>
#include <string.h>

#include "hal/ttsim/ttsim.h"

tt_status loaded_open(loaded *it, const tt_program *program, const tt_backend *backend) {
    *it = (loaded){.load = {.program = program, .options.threads = 1}, .backend = backend};
    TT_TRY(tt_image_build(program, &it->arena, &it->load.image));
    TT_TRY(tt_memory_open(program, &it->load.image, NULL, &it->arena, &it->load.memory));
    TT_TRY(backend->open(&it->load, &it->device));
    TT_EACH (port, program->inputs) {
        const tt_buffer *buffer = &program->buffers.items[port->buffer];
        TT_EACH_BIT (node, &buffer->nodes)
            memset(it->load.memory.chips[port->chip][node] + buffer->address, 0x41, buffer->bytes);
        TT_TRY(backend->write ? backend->write(it->device, port) : TT_OK);
    }
    return TT_OK;
}

void loaded_close(loaded *it) {
    if (it->device)
        it->backend->close(it->device);
    tt_memory_close(&it->load.memory);
    tt_arena_release(&it->arena);
}

tt_status count_lane_clocks(const tt_program *program, lane_clocks *clocks) {
    loaded it;
    tt_status status = loaded_open(&it, program, &tt_ttsim_backend);
    if (!status)
        status = tt_ttsim_backend.run(it.device);
    *clocks = (lane_clocks){0};
    for (size_t lane = 0; !status && lane < program->lanes.count; lane++) {
        clocks->sum += tt_ttsim_lane_clocks(it.device, lane);
        clocks->most = fmax(clocks->most, tt_ttsim_lane_clocks(it.device, lane));
    }
    loaded_close(&it);
    return status;
}
