/* Running agents on a team of threads. Each thread prefers its own stretch of them, so that their memory stays in its
 * cache from one run to the next. The run ends when no agent has a turn coming, so it cannot hang. */
#include "base/progress.h"
#include "hal/emulator/border.h"
#include "hal/work.h"

enum { LEAST_THREAD_WORK = 256 << 10, MOST_URGENT_TURNS = 64 };
enum { ASLEEP, READY, RUNNING, RUNNING_AND_READY };

/* Other ranks may be waiting for the fabric, so with a border its turns come before any long work. */
enum { USUAL, URGENT, PRIORITIES };

/* Agents have places in a line, chip by chip, so that a thread has the routers of its own lanes. */
typedef struct driver {
    tt_emulator *emulator;
    TT_VECTOR(tt_agent *) line;
    uint32_t *places; /* by agent */
    size_t threads, *starts;
    _Atomic uint8_t *states;
    _Atomic uint64_t *ready[PRIORITIES]; /* a bit for each place that no thread has claimed */
    _Atomic(tt_status) stopped;
    char apart[64];      /* What follows is written often. */
    atomic_size_t awake; /* agents, and the border until the run is over on every rank */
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

/* Goes round the thread's own stretch from `*next`, and then through the others'. */
static size_t find_turn(const driver *d, int priority, size_t thread, size_t *next) {
    _Atomic uint64_t *ready = d->ready[priority];
    const size_t begin = d->starts[thread], end = d->starts[thread + 1];
    size_t place = claim(ready, *next, end);
    if (place == TT_NONE)
        place = claim(ready, begin, *next);
    if (place != TT_NONE) {
        *next = place + 1;
        return place;
    }
    place = claim(ready, end, d->line.count);
    return place == TT_NONE ? claim(ready, 0, begin) : place;
}

static void give_turn(driver *d, size_t place) {
    atomic_store(&d->states[place], RUNNING);
    tt_agent_turn(d->line.items[place]);
    if (atomic_fetch_sub(&d->states[place], RUNNING) == RUNNING)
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
static bool serve_border(driver *d, size_t thread, size_t *next) {
    poll_border(d);
    uint32_t turns = 0;
    for (size_t place; turns < MOST_URGENT_TURNS && (place = find_turn(d, URGENT, thread, next)) != TT_NONE; turns++)
        give_turn(d, place);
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
    size_t next[PRIORITIES] = {d->starts[thread], d->starts[thread]};
    for (uint64_t idle_since = 0; !is_stopped(d);) {
        const bool served = d->emulator->border && serve_border(d, thread, &next[URGENT]);
        const size_t place = served ? TT_NONE : find_turn(d, USUAL, thread, &next[USUAL]);
        if (place != TT_NONE)
            give_turn(d, place);
        if (served || place != TT_NONE)
            idle_since = 0;
        else if (!count_awake(d))
            break;
        else if (d->threads > 1)
            tt_pause(&idle_since);
    }
    count_awake(d);
}

static tt_status line_up(driver *d) {
    tt_emulator *emulator = d->emulator;
    tt_agent *lane = emulator->agents, *const routers = lane + emulator->load->program->lanes.count;
    tt_agent *router = routers, *const end = lane + emulator->agent_count;
    TT_NEW(&emulator->arena, d->places, emulator->agent_count);
    TT_RESERVE(&emulator->arena, d->line, emulator->agent_count);
    while (lane < routers || router < end) {
        tt_agent *agent = router == end || (lane < routers && lane->chip <= router->chip) ? lane++ : router++;
        d->places[agent - emulator->agents] = (uint32_t)d->line.count;
        if (!agent->is_elsewhere)
            d->line.items[d->line.count++] = agent;
    }
    return TT_OK;
}

static double work_of(const driver *d, size_t place) {
    const tt_agent *agent = d->line.items[place];
    return agent->far ? 0
                      : tt_commands_work(d->emulator->load->program->lanes.items[agent - d->emulator->agents].commands);
}

/* Stretches of equal work, for as many threads as it pays to wake. */
static tt_status deal(driver *d) {
    double total = 0, dealt = 0;
    for (size_t place = 0; place < d->line.count; place++)
        total += work_of(d, place);
    d->threads = tt_max(tt_min(d->emulator->load->options.threads, d->line.count), 1);
    while (d->threads > 1 && total < (double)d->threads * LEAST_THREAD_WORK)
        d->threads--;
    TT_NEW(&d->emulator->arena, d->starts, d->threads + 1);
    for (size_t thread = 1, place = 0; thread < d->threads; thread++) {
        const double due = total * (double)thread / (double)d->threads;
        for (double more; place < d->line.count && dealt + (more = work_of(d, place)) / 2 <= due; place++)
            dealt += more;
        d->starts[thread] = place;
    }
    d->starts[d->threads] = d->line.count;
    return TT_OK;
}

tt_status tt_threads_open(tt_emulator *emulator) {
    driver *d = NULL;
    TT_NEW(&emulator->arena, d, 1);
    d->emulator = emulator;
    TT_TRY(line_up(d));
    TT_NEW(&emulator->arena, d->states, d->line.count);
    for (int priority = 0; priority < PRIORITIES; priority++)
        TT_NEW(&emulator->arena, d->ready[priority], d->line.count / 64 + 1);
    emulator->driver = d;
    emulator->wake = wake;
    return deal(d);
}

/* Every lane has a first turn. */
static void start(driver *d) {
    size_t awake = d->emulator->border != NULL;
    for (size_t first = 0; first < d->line.count; first += 64) {
        uint64_t lanes = 0;
        for (size_t place = first; place < tt_min(first + 64, d->line.count); place++) {
            const bool is_lane = !d->line.items[place]->far;
            atomic_store_explicit(&d->states[place], is_lane ? READY : ASLEEP, memory_order_relaxed);
            lanes |= (uint64_t)is_lane << place % 64;
            awake += is_lane;
        }
        atomic_store_explicit(&d->ready[USUAL][first / 64], lanes, memory_order_relaxed);
        atomic_store_explicit(&d->ready[URGENT][first / 64], 0, memory_order_relaxed);
    }
    atomic_store_explicit(&d->awake, awake, memory_order_relaxed);
    atomic_flag_clear_explicit(&d->polling, memory_order_relaxed);
}

tt_status tt_threads_run(tt_emulator *emulator) {
    driver *d = emulator->driver;
    start(d);
    tt_team_run(emulator->load->team, work, d, d->threads);
    return atomic_exchange(&d->stopped, TT_OK);
}
