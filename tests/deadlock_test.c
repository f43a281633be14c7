/* Queues that wait for each other in a circle, and traffic that would find any such circle. */

#include <string.h>

#include "hal/verify.h"
#include "hal/verify/checks.h"
#include "tests/support/backends.h"
#include "tests/support/judge.h"

enum { RING = 4, PAYLOAD = 64, SLOT = TT_PACKET_HEADER + PAYLOAD, SENT = 256 * PAYLOAD };

/* Each chip has a router toward the next, and one from the last. */
typedef struct station {
    uint32_t chip, out_channel, in_channel;
    tt_router_setup *out, *in;
} station;

static void add_station(rig *it, station *s, uint32_t next, station *after) {
    const tt_link *links = it->program->machine.chips[s->chip].links;
    while (!links[s->out_channel].up || links[s->out_channel].chip != next)
        s->out_channel++;
    after->in_channel = links[s->out_channel].channel;
    s->out = tt_arena_alloc(&it->program->arena, 1, sizeof *s->out + RING * sizeof *s->out->table);
    s->in = tt_arena_alloc(&it->program->arena, 1, sizeof *s->in + RING * sizeof *s->in->table);
    cr_assert(s->out && s->in);
}

/* Every queue has one slot. Sender 0 is the lane's, and senders 1 and 2 forward on the two channels. */
static void add_queues(rig *it, const station *s, tt_lane_program *lane) {
    const uint32_t queue = it->program->machine.arch->router_start + 1024;
    const uint8_t out = (uint8_t)(TT_FIRST_ETHERNET + s->out_channel),
                  in = (uint8_t)(TT_FIRST_ETHERNET + s->in_channel);
    *s->out = (tt_router_setup){.slot_bytes = SLOT, .sender_count = 1 + TT_CHANNELS};
    *s->in = (tt_router_setup){.slot_bytes = SLOT, .outlet_count = TT_CHANNELS, .route_count = RING};
    s->out->senders[0] = (tt_sender){queue, 1, 0, (uint8_t)lane->node, TT_FIRST_STREAM};
    lane->outlet = (tt_outlet){queue, out, 1, TT_STREAM_FILLED, TT_FIRST_STREAM};
    for (uint8_t channel = 0; channel < (uint8_t)TT_CHANNELS; channel++) {
        const uint32_t address = queue + (1 + channel) * SLOT;
        s->out->far_receivers[channel] = s->in->receivers[channel] = (tt_ring){address, 1};
        s->out->senders[1 + channel] = (tt_sender){address, 1, channel, in, TT_STREAM_FREED + channel};
        s->in->outlets[channel] =
            (tt_outlet){address, out, 1, TT_STREAM_FILLED + 1 + channel, TT_STREAM_FREED + channel};
    }
}

/* Each chip sends three chips on, the same way round. With a dateline, what passes the first takes the second channel.
 */
static void build_ring(rig *it, bool dateline, rig_buffer **from, rig_buffer **to) {
    static const uint32_t order[RING] = {0, 2, 1, 3}; /* which is also each chip's place */
    station stations[RING] = {{0}, {2}, {1}, {3}};
    open_rig(it, "p150x4", "emulator");
    it->program->max_payload = PAYLOAD;
    for (uint32_t place = 0; place < RING; place++) {
        add_station(it, &stations[place], order[(place + 1) % RING], &stations[(place + 1) % RING]);
        from[place] = rig_add_buffer(it, order[place], 0, 1, SENT);
        to[place] = rig_add_buffer(it, order[(place + RING - 1) % RING], 0, 1, SENT);
    }
    __auto_type routers = &it->program->routers;
    routers->items = tt_arena_alloc(&it->program->arena, 2 * RING, sizeof *routers->items);
    cr_assert_not_null(routers->items);
    for (uint32_t chip = 0; chip < RING; chip++) {
        const uint32_t place = order[chip];
        const station *s = &stations[place];
        tt_lane_program *lane = rig_add_lane(it, chip, 0, 0);
        add_queues(it, s, lane);
        rig_move(it, lane,
                 (tt_move_draft){.from = rig_near(from[place], 0),
                                 .to = rig_far(to[place], 0, SENT),
                                 .steps = {rig_step(&(tt_step){.kind = TT_SEND, .size = SENT, .value = place}, NULL)}});
        routers->items[routers->count + (s->in_channel > s->out_channel)] =
            (tt_router_program){chip, s->in_channel, s->in};
        routers->items[routers->count + (s->in_channel < s->out_channel)] =
            (tt_router_program){chip, s->out_channel, s->out};
        routers->count += 2;
    }
    for (uint32_t route = 0; route < RING; route++)
        for (uint32_t at = route + 1; at < route + RING; at++)
            stations[at % RING].in->table[route][dateline && at > RING] =
                at + 1 == route + RING ? TT_ROUTE_DELIVER : 1 << (dateline && at >= RING);
}

static void expect_words(tt_status status, tt_code code, const char *words) {
    cr_assert_eq(tt_status_code(status), code);
    cr_expect(strstr(tt_status_message(status), words), "no '%s' in: %s", words, tt_status_message(status));
}

Test(deadlock, the_proof_rejects_a_planted_circle_and_the_emulator_sticks_on_it) {
    rig it;
    rig_buffer *from[RING], *to[RING];
    build_ring(&it, false, from, to);
    tt_status status = tt_verify(it.program);
    expect_words(status, TT_INVALID, "the fabric's queues can wait for each other in a circle");
    for (uint32_t chip = 0; chip < RING; chip++)
        expect_words(status, TT_INVALID, tt_label_of("holds up chip %u, Ethernet", chip).text);
    tt_status_free(status);

    status = rig_run(&it);
    expect_words(status, TT_RUN_FAILED,
                 "chip 0, core (0, 0), lane 0 waits for a slot in the router on Ethernet 4, toward chip 2");
    expect_words(status, TT_RUN_FAILED, "chip 2, Ethernet 4, channel 0 holds up chip 0, Ethernet 8, channel 0");
    tt_status_free(status);
    rig_close(&it);
}

Test(deadlock, a_dateline_breaks_the_circle) {
    rig it;
    rig_buffer *from[RING], *to[RING];
    build_ring(&it, true, from, to);
    rig_note(&it, tt_verify_fabric(it.program, &it.program->arena));
    run_rig(&it);
    for (uint32_t place = 0; place < RING; place++)
        expect_buffer(to[place], from[place]->before, "three chips on");
    rig_close(&it);
}

static tt_program *exchange_on(const char *machine, uint32_t chips, const char *fabric, uint32_t height) {
    tt_text json = {0};
    tt_text_print(&json,
                  "{'version': 1, 'machine': '%s', 'mesh_shape': [1, %u], 'fabric': {%s}, 'inputs': [{'name': 'x', "
                  "'shape': [%u, %u], 'dtype': 'uint32', 'mesh_mapper': {'dims': [null, 0]}}], 'nodes': [{'name': 'y', "
                  "'op': 'all_to_all', 'inputs': ['x'], 'in_dim': 0, 'out_dim': 1}], 'outputs': ['y']}",
                  machine, chips, fabric, chips * height, chips * 32);
    tt_program *program = program_of(json.data, true);
    tt_text_free(&json);
    return program;
}

static void expect_right(const tt_program *program, tt_run_options options, const char *what) {
    tt_status status = judge_program(program, &options);
    cr_expect_null(status, "%s, seed %u: %s", what, (unsigned)options.seed, tt_status_message(status));
    tt_status_free(status);
}

Test(deadlock, all_to_all_traffic_drains_through_the_smallest_queues) {
    static const struct {
        const char *name;
        uint32_t chips, seeds;
    } machines[] = {{"t3k", 8, 4}, {"p150x4", 4, 4}, {"p150x8", 8, 2}, {"bh-galaxy", 32, 1}};
    static const char *const fabrics[] = {
        "'slots': 1, 'max_payload': 64", "'slots': 1, 'max_payload': 64, 'flow_control': 'granular'",
        "'slots': 3, 'max_payload': 48", "'max_payload': 16, 'flow_control': 'granular'"};
    for (size_t m = 0; m < TT_COUNT(machines); m++) {
        for (size_t f = 0; f < TT_COUNT(fabrics); f++) {
            tt_program *program = exchange_on(machines[m].name, machines[m].chips, fabrics[f], 64 / machines[m].chips);
            for (uint32_t seed = 0; seed <= machines[m].seeds; seed++)
                expect_right(program, (tt_run_options){.shuffle = seed > 0, .seed = seed},
                             tt_label_of("%s, %s", machines[m].name, fabrics[f]).text);
            tt_program_free(program);
        }
    }
}

/* Three slots do not divide the counters' range. */
Test(deadlock, credit_counters_wrap) {
    static const char *const modes[] = {"trimmed", "granular"};
    for (size_t i = 0; i < TT_COUNT(modes); i++) {
        tt_text json = {0};
        tt_text_print(
            &json,
            "{'version': 1, 'machine': 't3k', 'fabric': {'slots': 3, 'max_payload': 16, 'flow_control': '%s'}, "
            "'inputs': [{'name': 'x', 'shape': [%u, 512], 'dtype': 'uint32', 'chip': 4}], 'nodes': [{'name': 's', "
            "'op': 'send', 'inputs': ['x'], 'num_links': 1}, {'name': 'y', 'op': 'recv', 'inputs': ['s'], "
            "'chip': 2}], 'outputs': ['y']}",
            modes[i], (TT_STREAM_MASK + 1) / (512 * 4 / 16) + 8);
        tt_program *program = program_of(json.data, true);
        cr_expect_eq(program->routers.count, 4);
        expect_right(program, (tt_run_options){0}, modes[i]);
        expect_right(program, (tt_run_options){.shuffle = true, .seed = 1}, modes[i]);
        tt_program_free(program);
        tt_text_free(&json);
    }
}
