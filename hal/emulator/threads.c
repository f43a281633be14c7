/* Running agents on a team of threads. Each thread prefers its own stretch of them, so that their memory stays in its
 * cache from one run to the next. The run ends when no agent has a turn coming, so it cannot hang. */
#include <math.h>

#include "base/progress.h"
#include "hal/emulator/border.h"
#include "hal/work.h"

enum { LEAST_THREAD_WORK = 256 << 10, MOST_URGENT_TURNS = 64 };
enum { ASLEEP, READY, RUNNING, RUNNING_AND_READY };

/* Other ranks may be waiting for the fabric, so with a border its turns come before any long work. */
enum { USUAL, URGENT, PRIORITIES };

/* So many places lie between two stretches that their bits are not in one cache line, or in a pair. */
enum { GAP = 2 * TT_CACHE_LINE * 8 };

typedef struct stretch {
    size_t begin, end;
} stretch;

/* Agents have places in a line, chip by chip, so that a thread has the routers of its own lanes. */
typedef struct driver {
    tt_emulator *emulator;
    TT_VECTOR(tt_agent *) line; /* NULL in the gaps */
    uint32_t *places;           /* by agent */
    size_t threads, lanes;
    stretch *stretches;  /* by thread */
    uint64_t *lane_bits; /* by place */
    _Atomic uint8_t *states;
    _Atomic uint64_t *ready[PRIORITIES]; /* a bit for each place that no thread has claimed */
    _Atomic(tt_status) stopped;
    char apart[64];         /* What follows is written often. */
    atomic_size_t awake;    /* agents, and the border until the run is over on every rank */
    atomic_size_t finished; /* lanes */
    atomic_flag polling;
} driver;

/* Agents that have fallen asleep on this thread, and that `awake` still counts. Those that it wakes take their places,
 * so busy threads seldom touch that shared count. It is 0 whenever the thread is idle or outside a run. */
static _Thread_local size_t uncounted;

static size_t count_awake(driver *d) {
    if (uncounted)
        atomic_fetch_sub(&d->awake, uncounted);
    uncounted = 0;
    return atomic_load(&d->awake);
}

static void offer(driver *d, size_t place) {
    const tt_agent *agent = d->line.items[place];
    const bool urgent = d->emulator->border && (agent->far || agent->state == TT_LANE_WAITS_FOR_SLOT);
    atomic_fetch_or(&d->ready[urgent][place / 64], (uint64_t)1 << place % 64);
}

static void wake(tt_agent *agent) {
    driver *d = agent->emulator->driver;
    const size_t place = d->places[agent - agent->emulator->agents];
    uint8_t state = atomic_load(&d->states[place]);
    do {
        if (state == READY || state == RUNNING_AND_READY)
            return;
    } while (!atomic_compare_exchange_weak(&d->states[place], &state, state + 1));
    if (state != ASLEEP)
        return;
    if (uncounted)
        uncounted--;
    else
        atomic_fetch_add(&d->awake, 1);
    offer(d, place);
}

/* The first ready place from `begin` to `end`, now claimed; TT_NONE if there is none. */
static size_t claim(_Atomic uint64_t *ready, size_t begin, size_t end) {
    for (size_t at = begin; at < end;) {
        const uint64_t rest = atomic_load_explicit(&ready[at / 64], memory_order_relaxed) >> at % 64;
        if (!rest) {
            at = (at | 63) + 1;
            continue;
        }
        at += (size_t)__builtin_ctzll(rest);
        const uint64_t bit = (uint64_t)1 << at % 64;
        if (at < end && atomic_fetch_and(&ready[at / 64], ~bit) & bit)
            return at;
    }
    return TT_NONE;
}

/* The same from the far end, which its own thread will reach last. */
static size_t claim_last(_Atomic uint64_t *ready, stretch other) {
    for (size_t word = tt_ceil_div(other.end, 64); word-- > other.begin / 64;) {
        const uint64_t bits = atomic_load_explicit(&ready[word], memory_order_relaxed);
        const size_t place = bits ? word * 64 + 63 - (size_t)__builtin_clzll(bits) : TT_NONE;
        if (bits && claim(ready, place, place + 1) == place)
            return place;
    }
    return TT_NONE;
}

/* Goes round the thread's own stretch from `*next`, and then through the others'. */
static size_t find_turn(const driver *d, int priority, size_t thread, size_t *next) {
    _Atomic uint64_t *ready = d->ready[priority];
    size_t place = claim(ready, *next, d->stretches[thread].end);
    if (place == TT_NONE)
        place = claim(ready, d->stretches[thread].begin, *next);
    if (place != TT_NONE)
        *next = place + 1;
    for (size_t i = 1; place == TT_NONE && i < d->threads; i++)
        place = claim_last(ready, d->stretches[(thread + i) % d->threads]);
    return place;
}

/* A lane that has finished is left as running, so that it is given no more turns. */
static void give_turn(driver *d, size_t place, size_t *finished) {
    tt_agent *agent = d->line.items[place];
    atomic_store(&d->states[place], RUNNING);
    tt_agent_turn(agent);
    const bool is_done = !agent->far && agent->state == TT_LANE_DONE;
    *finished += is_done;
    if (is_done || atomic_fetch_sub(&d->states[place], RUNNING) == RUNNING)
        uncounted++;
    else
        offer(d, place);
}

/* Whoever finds the run over keeps the flag, so that nobody polls again. */
static void poll_border(driver *d) {
    if (atomic_flag_test_and_set(&d->polling))
        return;
    if (tt_border_poll(d->emulator->border, count_awake(d) == 1))
        atomic_fetch_sub(&d->awake, 1);
    else
        atomic_flag_clear(&d->polling);
}

/* Urgent turns come in bursts between polls, and so a message carries many packets. */
static bool serve_border(driver *d, size_t thread, size_t *next, size_t *finished) {
    poll_border(d);
    uint32_t turns = 0;
    for (size_t place; turns < MOST_URGENT_TURNS && (place = find_turn(d, URGENT, thread, next)) != TT_NONE; turns++)
        give_turn(d, place, finished);
    return turns;
}

static bool is_stopped(driver *d) {
    if (tt_progress_is_due() && !atomic_load(&d->stopped)) {
        count_awake(d); /* The watcher may start a run of its own. */
        atomic_store(&d->stopped, tt_emulator_tell_progress(d->emulator));
    }
    return atomic_load(&d->stopped);
}

static void work(void *context, size_t thread) {
    driver *d = context;
    size_t next[PRIORITIES] = {d->stretches[thread].begin, d->stretches[thread].begin};
    size_t finished = 0;
    for (uint64_t idle_since = 0; !is_stopped(d);) {
        const bool served = d->emulator->border && serve_border(d, thread, &next[URGENT], &finished);
        const size_t place = served ? TT_NONE : find_turn(d, USUAL, thread, &next[USUAL]);
        if (place != TT_NONE)
            give_turn(d, place, &finished);
        if (served || place != TT_NONE)
            idle_since = 0;
        else if (!count_awake(d))
            break;
        else if (d->threads > 1)
            tt_pause(&idle_since);
    }
    count_awake(d);
    atomic_fetch_add(&d->finished, finished);
}

typedef TT_VECTOR(tt_agent *) agents;

static tt_status line_up(tt_emulator *emulator, agents *line) {
    tt_agent *lane = emulator->agents, *const routers = lane + emulator->load->program->lanes.count;
    tt_agent *router = routers, *const end = lane + emulator->agent_count;
    while (lane < routers || router < end) {
        tt_agent *agent = router == end || (lane < routers && lane->chip <= router->chip) ? lane++ : router++;
        if (!agent->is_elsewhere)
            TT_PUSH(&emulator->arena, *line, agent);
    }
    return TT_OK;
}

static double work_of(const tt_agent *agent) {
    const tt_emulator *emulator = agent->emulator;
    return agent->far ? 0 : tt_commands_work(emulator->load->program->lanes.items[agent - emulator->agents].commands);
}

/* Stretches of equal work, for as many threads as it pays to wake. */
static tt_status deal(driver *d, agents line) {
    tt_arena *arena = &d->emulator->arena;
    double total = 0, dealt = 0;
    TT_EACH (agent, line)
        total += work_of(*agent);
    d->threads = tt_max(tt_min(d->emulator->load->options.threads, line.count), 1);
    while (d->threads > 1 && total < (double)d->threads * LEAST_THREAD_WORK)
        d->threads--;
    TT_NEW(arena, d->stretches, d->threads);
    TT_NEW(arena, d->line.items, line.count + d->threads * (GAP + 64));
    for (size_t thread = 0, next = 0; thread < d->threads; thread++) {
        const double due = thread + 1 < d->threads ? total * (double)(thread + 1) / (double)d->threads : INFINITY;
        d->stretches[thread].begin = d->line.count;
        for (double more; next < line.count && dealt + (more = work_of(line.items[next])) / 2 <= due; next++) {
            d->line.items[d->line.count++] = line.items[next];
            dealt += more;
        }
        d->stretches[thread].end = d->line.count;
        d->line.count = tt_round_up(d->line.count, 64) + GAP;
    }
    return TT_OK;
}

tt_status tt_threads_open(tt_emulator *emulator) {
    driver *d = NULL;
    agents line = {0};
    TT_NEW(&emulator->arena, d, 1);
    d->emulator = emulator;
    TT_TRY(line_up(emulator, &line));
    TT_TRY(deal(d, line));
    TT_NEW(&emulator->arena, d->places, emulator->agent_count);
    TT_NEW(&emulator->arena, d->states, d->line.count);
    TT_NEW(&emulator->arena, d->lane_bits, d->line.count / 64);
    for (int priority = 0; priority < PRIORITIES; priority++)
        TT_NEW(&emulator->arena, d->ready[priority], d->line.count / 64);
    for (size_t place = 0; place < d->line.count; place++) {
        const tt_agent *agent = d->line.items[place];
        if (!agent)
            continue;
        d->places[agent - emulator->agents] = (uint32_t)place;
        d->lane_bits[place / 64] |= (uint64_t)!agent->far << place % 64;
        d->lanes += !agent->far;
    }
    emulator->driver = d;
    emulator->wake = wake;
    return TT_OK;
}

/* Every lane has a first turn. */
static void start(driver *d) {
    for (const stretch *it = d->stretches; it < d->stretches + d->threads; it++) {
        for (size_t place = it->begin; place < it->end; place++)
            atomic_store_explicit(&d->states[place], d->lane_bits[place / 64] >> place % 64 & 1 ? READY : ASLEEP,
                                  memory_order_relaxed);
        for (size_t word = it->begin / 64; word * 64 < it->end; word++) {
            atomic_store_explicit(&d->ready[USUAL][word], d->lane_bits[word], memory_order_relaxed);
            atomic_store_explicit(&d->ready[URGENT][word], 0, memory_order_relaxed);
        }
    }
    atomic_store_explicit(&d->awake, d->lanes + (d->emulator->border != NULL), memory_order_relaxed);
    atomic_store_explicit(&d->finished, 0, memory_order_relaxed);
    atomic_flag_clear_explicit(&d->polling, memory_order_relaxed);
}

tt_status tt_threads_run(tt_emulator *emulator, bool *stuck) {
    driver *d = emulator->driver;
    start(d);
    tt_team_run(emulator->load->team, work, d, d->threads);
    *stuck = atomic_load(&d->finished) != d->lanes;
    return atomic_exchange(&d->stopped, TT_OK);
}
