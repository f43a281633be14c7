/* The conformance suite's programs that are built by hand: every step kind and packet command, on every back end. */
#include <stdlib.h>
#include <string.h>

#include "kernels/local.h"
#include "tests/support/backends.h"
#include "tests/support/tile_steps.h"

static const char *const chips[] = {"n150", "p150"};

/* Chunk `chunk` of a buffer, in the test's picture of it. */
static size_t chunk_at(const rig_buffer *buffer, uint32_t chunk, uint32_t chunk_bytes) {
    return (size_t)(chunk % buffer->banks) * buffer->bytes + (size_t)(chunk / buffer->banks) * chunk_bytes;
}

static void fence(rig *it, tt_lane_program *lane) {
    rig_note(it, tt_encode_fence(&it->program->arena, &lane->commands));
}

static void wait_for(rig *it, tt_lane_program *lane, uint32_t counter, uint32_t value) {
    const struct tt_wait wait = {tt_counter_address(it->program, counter), value};
    rig_note(it, tt_encode_waits(&it->program->arena, &lane->commands, &wait, 1));
}

static void signal_to(rig *it, tt_lane_program *lane, uint32_t node, uint32_t counter) {
    const struct tt_signal signal = {node, tt_counter_address(it->program, counter)};
    rig_note(it, tt_encode_signals(&it->program->arena, &lane->commands, &signal, 1));
}

/* ---- One chip ---- */

typedef struct transfer {
    const char *why;
    bool dram;
    uint32_t banks, chunk_bytes, offset, size, count, chunk_step;
} transfer;

/* Reads chunks of one buffer, and once the other lane has been told, that writes them to the same chunks of another. */
static void check_transfer(const char *chip, const char *backend, const transfer *row, uint32_t reader) {
    rig it;
    open_rig(&it, chip, backend);
    const uint32_t node = row->dram ? TT_FIRST_DRAM : tt_worker_node(1, 2), home = tt_worker_node(7, 5);
    const uint32_t bank_bytes = (row->count * row->chunk_step / row->banks + 1) * row->chunk_bytes;
    rig_buffer *from = rig_add_buffer(&it, 0, node, row->banks, bank_bytes);
    rig_buffer *near = rig_add_buffer(&it, 0, home, 1, row->count * row->chunk_bytes);
    rig_buffer *to = rig_add_buffer(&it, 0, node, row->banks, bank_bytes);
    tt_lane_program *lanes[] = {rig_add_lane(&it, 0, home, 0), rig_add_lane(&it, 0, home, 1)};
    const tt_offset far_step = {row->chunk_step, 0}, near_step = {0, row->chunk_bytes};
    rig_move(&it, lanes[reader],
             (tt_move_draft){.from = rig_far(from, row->offset, row->chunk_bytes),
                             .to = rig_near(near, row->offset),
                             .steps = {rig_step(&(tt_step){.kind = TT_READ, .size = row->size},
                                                (tt_loop[2]){{row->count, far_step, near_step}})}});
    fence(&it, lanes[reader]);
    signal_to(&it, lanes[reader], home, 0);
    wait_for(&it, lanes[!reader], 0, 1);
    rig_move(&it, lanes[!reader],
             (tt_move_draft){.from = rig_near(near, row->offset),
                             .to = rig_far(to, row->offset, row->chunk_bytes),
                             .steps = {rig_step(&(tt_step){.kind = TT_WRITE, .size = row->size},
                                                (tt_loop[2]){{row->count, near_step, far_step}})}});
    uint8_t *wanted = expected_bytes(&it, to);
    for (uint32_t i = 0; i < row->count; i++) {
        const size_t at = chunk_at(from, i * row->chunk_step, row->chunk_bytes) + row->offset;
        memcpy(wanted + at, from->before + at, row->size);
    }
    run_rig(&it);
    expect_buffer(to, wanted, tt_label_of("%s, lane %u reads: %s", chip, reader, row->why).text);
    rig_close(&it);
}

ON_EACH_BACKEND(conformance, reads_and_writes) {
    static const transfer rows[] = {
        {"pages over DRAM banks", true, 8, 2048, 0, 2048, 21, 1},
        {"odd bytes of every third page", true, 7, 128, 5, 99, 30, 3},
        {"runs in one worker", false, 1, 64, 16, 32, 37, 1},
        {"a stride that stays in its bank", false, 3, 64, 3, 1, 9, 3},
        {"runs longer than a request", false, 2, 40000, 0, 39999, 3, 1},
    };
    for (size_t chip = 0; chip < TT_COUNT(chips); chip++)
        for (size_t i = 0; i < TT_COUNT(rows) * TT_LANES; i++)
            check_transfer(chips[chip], backend, &rows[i / TT_LANES], i % TT_LANES);
}

ON_EACH_BACKEND(conformance, steps_of_the_core) {
    enum { BYTES = 16384 };
    const tt_loop loops[3] = {{3, {0, 404}, {0, 412}}, {2, {0, 4000}, {0, 2000}}};
    const tt_step_draft steps[] = {
        rig_step(&(tt_step){.kind = TT_COPY, .from_type = TT_UINT8, .to_type = TT_UINT8, .size = 77}, loops),
        rig_step(&(tt_step){.kind = TT_COPY, .from_type = TT_FLOAT32, .to_type = TT_BFLOAT16, .size = 99}, loops),
        rig_step(&(tt_step){.kind = TT_COPY, .from_type = TT_BFLOAT16, .to_type = TT_INT32, .size = 99}, loops),
        rig_step(&(tt_step){.kind = TT_FILL, .to_type = TT_UINT16, .size = 33, .value = 0xbeef}, loops),
        grid_step(&(tile_grid){TT_BFLOAT16, TT_BFLOAT8_B, {TT_ROWS, TT_FACES, 32, 32, 19, 7}, 2, 2}),
        grid_step(&(tile_grid){TT_UINT32, TT_UINT8, {TT_TRANSPOSED_FACES, TT_ROWS, 16, 32, 9, 31}, 2, 2, 3}),
    };
    for (size_t i = 0; i < TT_COUNT(chips) * TT_LANES; i++) {
        rig it;
        open_rig(&it, chips[i / TT_LANES], backend);
        rig_buffer *from = rig_add_buffer(&it, 0, 0, 1, BYTES),
                   *to = rig_add_buffer(&it, 0, 0, 1, BYTES * TT_COUNT(steps));
        tt_lane_program *lane = rig_add_lane(&it, 0, 0, i % TT_LANES);
        uint8_t *wanted = expected_bytes(&it, to);
        for (uint32_t k = 0; k < TT_COUNT(steps); k++) {
            const tt_end source = steps[k].step.kind == TT_FILL ? (tt_end){.buffer = TT_NO_BUFFER} : rig_near(from, 4);
            rig_move(&it, lane,
                     (tt_move_draft){.from = source, .to = rig_near(to, k * BYTES + 4), .steps = {steps[k]}});
            tt_local_step(&steps[k].step, from->before + 4, wanted + k * BYTES + 4);
        }
        run_rig(&it);
        expect_buffer(to, wanted, chips[i / TT_LANES]);
        rig_close(&it);
    }
}

/* Read, untilize on the coprocessor and write overlap, through the stage. */
ON_EACH_BACKEND(conformance, three_steps_overlap) {
    enum { BLOCKS = 7, BLOCK = 4 * 2048 };
    const tt_step_draft untilize =
        grid_step(&(tile_grid){TT_UINT16, TT_UINT16, {TT_FACES, TT_ROWS, 32, 32, 32, 32, 1, 2}, 1, 4});
    for (size_t chip = 0; chip < TT_COUNT(chips); chip++) {
        rig it;
        open_rig(&it, chips[chip], backend);
        rig_buffer *from = rig_add_buffer(&it, 0, TT_FIRST_DRAM, 4, 2 * BLOCK),
                   *to = rig_add_buffer(&it, 0, 1, 3, 3 * BLOCK);
        rig_move(&it, rig_add_lane(&it, 0, 0, 0),
                 (tt_move_draft){.half_bytes = BLOCK,
                                 .from = rig_far(from, 0, BLOCK),
                                 .to = rig_far(to, 0, BLOCK),
                                 .loops = {{BLOCKS, {1, 0}, {1, 0}}},
                                 .steps = {rig_step(&(tt_step){.kind = TT_READ, .size = BLOCK}, NULL), untilize,
                                           rig_step(&(tt_step){.kind = TT_WRITE, .size = BLOCK}, NULL)}});
        uint8_t *wanted = expected_bytes(&it, to);
        for (uint32_t i = 0; i < BLOCKS; i++)
            tt_local_step(&untilize.step, from->before + chunk_at(from, i, BLOCK), wanted + chunk_at(to, i, BLOCK));
        for (int run = 0; run < 3; run++) {
            run_rig(&it);
            expect_buffer(to, wanted, chips[chip]);
        }
        rig_close(&it);
    }
}

ON_EACH_BACKEND(conformance, a_list_longer_than_its_window) {
    enum { MOVES = 4000 };
    for (size_t chip = 0; chip < TT_COUNT(chips); chip++) {
        rig it;
        open_rig(&it, chips[chip], backend);
        rig_buffer *to = rig_add_buffer(&it, 0, 0, 1, MOVES);
        tt_lane_program *lane = rig_add_lane(&it, 0, 0, chip % TT_LANES);
        uint8_t *wanted = expected_bytes(&it, to);
        for (uint32_t i = 0; i < MOVES; i++) {
            wanted[i] = (uint8_t)(i % 251);
            const tt_step fill = {.kind = TT_FILL, .to_type = TT_UINT8, .size = 1, .value = wanted[i]};
            rig_move(
                &it, lane,
                (tt_move_draft){.from.buffer = TT_NO_BUFFER, .to = rig_near(to, i), .steps = {rig_step(&fill, NULL)}});
        }
        cr_assert_gt(lane->commands.count * sizeof(uint32_t), RIG_L1_BASE - TT_FIRMWARE_END);
        run_rig(&it);
        expect_buffer(to, wanted, chips[chip]);
        rig_close(&it);
    }
}

ON_EACH_BACKEND(conformance, a_stuck_run_is_an_error_each_time) {
    rig it;
    open_rig(&it, "n150", backend);
    rig_add_buffer(&it, 0, 0, 1, 64);
    signal_to(&it, rig_add_lane(&it, 0, 0, 0), tt_worker_node(3, 4), 0);
    wait_for(&it, rig_add_lane(&it, 0, tt_worker_node(3, 4), 1), 0, 2);
    for (int run = 0; run < 2; run++) {
        tt_status status = rig_run(&it);
        cr_assert_eq(tt_status_code(status), TT_RUN_FAILED);
        cr_expect(strstr(tt_status_message(status), "core (3, 4)"), "%s", tt_status_message(status));
        tt_status_free(status);
    }
    rig_close(&it);
}

/* ---- A line of chips ---- */

enum { MOST_HOPS = 3, PAYLOAD = 256, SLOT = TT_PACKET_HEADER + PAYLOAD, SLOTS = 3, SPAN = 4096, WORKERS = 3 };
enum { TO_THE_LAST, TO_ALL, ROUTES };

typedef struct line {
    const char *machine;
    uint32_t first, hops;
} line;

static int by_place(const void *a, const void *b) {
    const tt_router_program *x = a, *y = b;
    return (int)(x->chip * TT_ETHERNET_CHANNELS + x->channel) - (int)(y->chip * TT_ETHERNET_CHANNELS + y->channel);
}

static tt_router_setup *add_router(rig *it, uint32_t chip, uint32_t channel, bool granular) {
    tt_program *program = it->program;
    tt_router_setup *setup = tt_arena_alloc(&program->arena, 1, sizeof *setup + ROUTES * sizeof *setup->table);
    cr_assert_not_null(setup);
    *setup = (tt_router_setup){.slot_bytes = SLOT, .granular = granular, .route_count = ROUTES};
    program->routers.items[program->routers.count++] = (tt_router_program){chip, channel, setup};
    return setup;
}

/* Routers from the lane's chip through `hops` others, which go into `path`. */
static void add_routers(rig *it, tt_lane_program *lane, uint32_t hops, bool granular, uint32_t *path) {
    tt_program *program = it->program;
    const uint32_t queue = program->machine.arch->router_start + 1024;
    program->max_payload = PAYLOAD;
    program->routers.items = tt_arena_alloc(&program->arena, 2 * MOST_HOPS, sizeof *program->routers.items);
    cr_assert_not_null(program->routers.items);
    tt_bits seen = tt_bits_of(lane->chip);
    tt_outlet *outlet = &lane->outlet;
    uint32_t chip = lane->chip, producer = lane->node, freed = TT_FIRST_STREAM;
    for (uint32_t hop = 0; hop < hops; hop++) {
        const tt_link *links = program->machine.chips[chip].links;
        uint32_t channel = 0;
        while (!links[channel].up || tt_bits_has(&seen, links[channel].chip))
            cr_assert_lt(++channel, TT_ETHERNET_CHANNELS);
        tt_router_setup *near = add_router(it, chip, channel, granular);
        tt_router_setup *far = add_router(it, links[channel].chip, links[channel].channel, granular);
        *outlet = (tt_outlet){queue, (uint8_t)(TT_FIRST_ETHERNET + channel), SLOTS, TT_STREAM_FILLED, (uint8_t)freed};
        near->senders[near->sender_count++] = (tt_sender){queue, SLOTS, 0, (uint8_t)producer, (uint8_t)freed};
        near->far_receivers[0] = far->receivers[0] = (tt_ring){queue, SLOTS - 1};
        far->outlet_count = hop + 1 < hops;
        far->table[TO_THE_LAST][0] = far->outlet_count ? 1 : TT_ROUTE_DELIVER;
        far->table[TO_ALL][0] = (uint16_t)(TT_ROUTE_DELIVER | far->outlet_count);
        outlet = &far->outlets[0];
        producer = TT_FIRST_ETHERNET + links[channel].channel;
        freed = TT_STREAM_FREED;
        path[hop] = chip = links[channel].chip;
        tt_bits_add(&seen, chip);
    }
    qsort(program->routers.items, program->routers.count, sizeof *program->routers.items, by_place);
}

/* Posts one packet of each command for the buffers at `to`, and does to `wanted` what they should. */
static void post_each_command(rig *it, tt_lane_program *lane, const rig_buffer *from, const rig_buffer *to,
                              uint16_t route, uint8_t *wanted) {
    const uint32_t at = to->address, counter = tt_counter_address(it->program, 0), word = 0x12345678;
    const uint8_t first = to->nodes[0], last = to->nodes[WORKERS - 1];
    const tt_packet packets[TT_PACKET_COMMANDS] = {
        {105, route, TT_PACKET_WRITE, first, .address = at + 5},
        {80, route, TT_PACKET_SCATTER, first, .address = at + 256, .run = 16, .pitch = 32, .stride = 48},
        {0, route, TT_PACKET_INLINE_WRITE, last, .address = at + 516, .value = word},
        {PAYLOAD, route, TT_PACKET_MULTICAST_WRITE, first, last, .address = at + 768},
        {0, route, TT_PACKET_INCREMENT, 0, first, .value = 2, .counter = counter},
        {64, route, TT_PACKET_WRITE_INCREMENT, last, first, .address = at + 1024, .value = 3, .counter = counter},
    };
    for (size_t i = 0; i < TT_COUNT(packets); i++)
        rig_note(it, tt_encode_post(&it->program->arena, &lane->commands,
                                    (tt_post){{0}, from->index, to->index, from->address, packets[i]}));
    uint8_t *on_last = wanted + (WORKERS - 1) * SPAN;
    memcpy(wanted + 5, from->before + 5, 100);
    for (size_t i = 0; i < 3; i++)
        memcpy(wanted + 256 + 48 * i, from->before + 32 * i, 16);
    memcpy(on_last + 516, &word, sizeof word);
    for (size_t i = 0; i < WORKERS; i++)
        memcpy(wanted + i * SPAN + 768, from->before, PAYLOAD);
    memcpy(on_last + 1024, from->before, 64);
}

static int by_chip(const void *a, const void *b) {
    return (int)((const tt_lane_program *)a)->chip - (int)((const tt_lane_program *)b)->chip;
}

static void check_line(const char *backend, const line *row, bool granular, uint16_t route) {
    enum { SENT_AT = 2048, SENT = 1500 };
    rig it;
    open_rig(&it, row->machine, backend);
    uint32_t path[MOST_HOPS];
    rig_buffer *from = rig_add_buffer(&it, row->first, 0, 1, SPAN), *to[MOST_HOPS];
    tt_lane_program *lane = rig_add_lane(&it, row->first, 0, granular);
    add_routers(&it, lane, row->hops, granular, path);
    const uint32_t address = it.next_address, first = tt_worker_node(5, 1);
    for (uint32_t hop = 0; hop < row->hops; hop++) {
        it.next_address = address;
        to[hop] = rig_add_buffer(&it, path[hop], first, WORKERS, SPAN);
        memcpy(to[hop]->before, to[0]->before, WORKERS * SPAN);
        if (route == TO_ALL || hop + 1 == row->hops)
            wait_for(&it, rig_add_lane(&it, path[hop], first, 0), 0, 5);
    }
    const rig_buffer *last = to[row->hops - 1];
    uint8_t *wanted = expected_bytes(&it, last);
    rig_move(&it, lane,
             (tt_move_draft){.from = rig_near(from, 3),
                             .to = rig_far(last, SENT_AT + 3, SPAN),
                             .steps = {rig_step(&(tt_step){.kind = TT_SEND, .size = SENT, .value = route},
                                                (tt_loop[2]){{2, {0, 2048}, {1, 0}}})}});
    for (size_t i = 0; i < 2; i++)
        memcpy(wanted + i * SPAN + SENT_AT + 3, from->before + 2048 * i + 3, SENT);
    post_each_command(&it, lane, from, last, route, wanted);
    qsort(it.program->lanes.items, it.program->lanes.count, sizeof *lane, by_chip);

    for (int run = 0; run < 2; run++) {
        run_rig(&it);
        for (uint32_t hop = 0; hop < row->hops; hop++)
            expect_buffer(to[hop], route == TO_ALL || to[hop] == last ? wanted : to[hop]->before,
                          tt_label_of("%s, granular %d, route %u, hop %u", row->machine, granular, route, hop).text);
    }
    rig_close(&it);
}

ON_EACH_BACKEND(conformance, every_packet_command) {
    static const line rows[] = {{"n300", 0, 1}, {"n300", 1, 1}, {"p300", 1, 1}, {"t3k", 4, 3}, {"p150x4", 2, 3}};
    for (size_t i = 0; i < TT_COUNT(rows); i++)
        for (uint32_t way = 0; way < 2 * ROUTES; way++)
            check_line(backend, &rows[i], way % 2, (uint16_t)(way / 2));
}

/* The routers then share their cores with the tunnel that the host is watching them through. */
Test(conformance, packets_beside_the_base_firmware_on_ttsim) {
    static const line rows[] = {{"n300", 0, 1}, {"n300", 1, 1}, {"t3k", 4, 2}};
    cr_assert_eq(setenv("TT_GRAPH_TTSIM_BASE_FIRMWARE", "1", 1), 0);
    for (size_t i = 0; i < TT_COUNT(rows); i++)
        check_line("ttsim", &rows[i], i % 2, TO_ALL);
}

Test(conformance, a_packet_that_never_leaves_fails_the_run_on_ttsim) {
    rig it;
    uint32_t path[1];
    open_rig(&it, "p300", "ttsim");
    const rig_buffer *from = rig_add_buffer(&it, 0, 0, 1, SPAN);
    tt_lane_program *lane = rig_add_lane(&it, 0, 0, 0);
    add_routers(&it, lane, 1, false, path);
    it.program->routers.items[0].setup->far_receivers[0].slots = 0;
    const tt_packet packet = {16, TO_THE_LAST, TT_PACKET_WRITE, .address = from->address};
    rig_note(&it,
             tt_encode_post(&it.program->arena, &lane->commands, (tt_post){.source = from->address, .packet = packet}));
    tt_status status = rig_run(&it);
    cr_assert_eq(tt_status_code(status), TT_RUN_FAILED);
    cr_expect(strstr(tt_status_message(status), "of chip 0 still holds packets: 1"), "%s", tt_status_message(status));
    tt_status_free(status);
    rig_close(&it);
}
