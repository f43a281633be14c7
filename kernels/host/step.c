#include "kernels/host/step.h"

#include <string.h>

#include "kernels/local.h"
#include "kernels/walk.h"

static uint8_t *locate(const tt_host_place *side, uint64_t chunks, uint64_t bytes) {
    const tt_place *place = &side->place;
    uint64_t chunk = place->chunk + chunks;
    if (!place->banks)
        return side->base + side->scale * (place->address + bytes + chunk * place->chunk_bytes);
    return side->memory[place->nodes[chunk % place->banks]] + place->address + bytes +
           chunk / place->banks * place->chunk_bytes;
}

void tt_host_step(const tt_step *step, const tt_host_place *from, const tt_host_place *to, bool streaming) {
    if (!tt_point_count(step->loops, step->loop_count))
        return;
    tt_step one = *step;
    one.loop_count = 0;
    one.from_type = from->type;
    one.to_type = to->type;
    if (step->kind == TT_TILES)
        one.size *= step->tiles.from_form == TT_ROWS ? from->scale : to->scale;
    tt_odometer odometer = {0};
    do {
        tt_offsets at = odometer.at;
        const uint8_t *source = step->kind == TT_FILL ? NULL : locate(from, at.from.chunks, at.from.bytes);
        uint8_t *target = locate(to, at.to.chunks, at.to.bytes);
        if (step->kind < TT_COPY)
            tt_host_copy(target, source, step->size, streaming);
        else
            tt_local_step(&one, source, target);
    } while (tt_odometer_next(&odometer, step, 0));
}

void tt_host_copy(void *to, const void *from, size_t bytes, bool streaming) {
    (void)streaming;
    memcpy(to, from, bytes);
}

void tt_host_fence(void) {}

const char *tt_host_simd(void) {
    return "portable";
}
