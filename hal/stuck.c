/* Saying who waits for whom. */
#include "hal/access.h"
#include "hal/backend.h"
#include "hal/routes.h"
#include "hal/verify/checks.h"

static bool adds_to(const tt_program *program, const tt_lane_program *lane, const tt_command *command,
                    const tt_lane_program *waiter, uint32_t counter) {
    for (uint32_t i = 0; command->opcode == TT_SIGNAL && lane->chip == waiter->chip && i < tt_item_count(command);
         i++) {
        const struct tt_signal *signal = &((const tt_signals *)command)->items[i];
        if (signal->node == waiter->node && signal->counter == counter)
            return true;
    }
    const tt_packet *packet = tt_increment_of(command);
    if (!packet || packet->other_node != waiter->node || packet->counter != counter)
        return false;
    tt_bits chips = {0};
    tt_status_free(tt_route_chips(program, lane, packet->route, &chips));
    return tt_bits_has(&chips, waiter->chip);
}

static const tt_lane_program *signaller_of(const tt_program *program, const tt_lane_program *waiter, uint32_t counter) {
    TT_EACH (lane, program->lanes)
        TT_EACH_COMMAND (command, lane->commands)
            if (adds_to(program, lane, command, waiter, counter))
                return lane;
    return NULL;
}

static void describe(const tt_program *program, const tt_lane_program *lane, const tt_lane_stop *stops, tt_text *text) {
    const tt_lane_stop *stop = &stops[lane - program->lanes.items];
    tt_text_print(text, "\n  %s waits for ", tt_lane_label(lane).text);
    if (stop->state == TT_LANE_WAITS_FOR_TRANSFERS) {
        tt_text_print(text, "its own transfers");
    } else if (stop->state == TT_LANE_WAITS_FOR_SLOT) {
        const tt_arrival far = tt_outlet_arrival(program, lane->chip, &lane->outlet);
        tt_text_print(text, "a slot in the router on %s, toward chip %u", tt_node_label(lane->outlet.node).text,
                      far.router->chip);
    } else {
        const tt_lane_program *other = signaller_of(program, lane, stop->wait.counter);
        tt_text_print(text, "signal %u, and has had %u, from %s%s", stop->wait.value, stop->reached,
                      other ? tt_lane_label(other).text : "no lane at all",
                      other && stops[other - program->lanes.items].state == TT_LANE_DONE ? ", which has ended" : "");
    }
}

/* A verified program's routers always drain. */
static void blame_routers(const tt_program *program, tt_text *text) {
    tt_arena scratch = {0};
    tt_status fault = tt_verify_fabric(program, &scratch);
    if (tt_status_code(fault) == TT_INVALID)
        tt_text_print(text, "\n  %s", tt_status_message(fault));
    tt_status_free(fault);
    tt_arena_release(&scratch);
}

tt_status tt_stuck_error(const tt_program *program, const tt_lane_stop *lanes) {
    enum { MOST_LISTED = 16 };
    tt_text text = {0};
    size_t stuck = 0;
    tt_text_print(&text, "deadlock: no lane can go on");
    TT_EACH (lane, program->lanes)
        if (lanes[lane - program->lanes.items].state != TT_LANE_DONE && ++stuck <= MOST_LISTED)
            describe(program, lane, lanes, &text);
    if (stuck > MOST_LISTED)
        tt_text_print(&text, "\n  and %zu more", stuck - MOST_LISTED);
    blame_routers(program, &text);
    return tt_text_error(&text, TT_RUN_FAILED);
}

tt_lane_stop tt_lane_stop_of(const tt_lane *lane, tt_dev *dev, tt_lane_state state) {
    if (state != TT_LANE_WAITS_FOR_COUNTER)
        return (tt_lane_stop){state};
    const struct tt_wait wait = ((const tt_waits *)lane->command)->items[lane->item];
    return (tt_lane_stop){state, wait, TT_DEV(counter, dev, wait.counter)};
}
