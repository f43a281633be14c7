/* Running agents on a pool of threads. Each thread prefers its own share of them, so that their memory stays in its
 * cache from one run to the next. The run ends when no agent has a turn coming, so it cannot hang. */
#include <sched.h>

#include "hal/emulator/emulator.h"

enum { SMALLEST_SHARED_RUN = 256 << 10 };
enum { ASLEEP, READY, RUNNING, RUNNING_AND_READY };

typedef struct driver {
    _Atomic uint8_t *states;
    _Atomic uint64_t *ready; /* a bit for each agent that no thread has claimed */
    atomic_size_t awake;
    size_t threads;
    _Atomic(tt_status) stopped;
} driver;

static void offer(driver *d, size_t index) {
    atomic_fetch_or(&d->ready[index / 64], (uint64_t)1 << index % 64);
}

static void wake(tt_agent *agent) {
    driver *d = agent->emulator->driver;
    const size_t index = (size_t)(agent - agent->emulator->agents);
    uint8_t state = atomic_load(&d->states[index]);
    do {
        if (state == READY || state == RUNNING_AND_READY)
            return;
    } while (!atomic_compare_exchange_weak(&d->states[index], &state, state + 1));
    if (state == ASLEEP) {
        atomic_fetch_add(&d->awake, 1);
        offer(d, index);
    }
}

/* The first ready agent from `begin` to `end`, now claimed; `end` if there is none. */
static size_t claim(driver *d, size_t begin, size_t end) {
    for (size_t at = begin; at < end;) {
        const uint64_t rest = atomic_load_explicit(&d->ready[at / 64], memory_order_relaxed) >> at % 64;
        if (!rest) {
            at = (at | 63) + 1;
            continue;
        }
        at += (size_t)__builtin_ctzll(rest);
        const uint64_t bit = (uint64_t)1 << at % 64;
        if (at < end && atomic_fetch_and(&d->ready[at / 64], ~bit) & bit)
            return at;
    }
    return end;
}

static void give_turn(tt_emulator *emulator, driver *d, size_t index) {
    atomic_store(&d->states[index], RUNNING);
    tt_agent_turn(&emulator->agents[index]);
    if (atomic_fetch_sub(&d->states[index], RUNNING) == RUNNING)
        atomic_fetch_sub(&d->awake, 1);
    else
        offer(d, index);
}

static void work(void *context, size_t thread) {
    tt_emulator *emulator = context;
    driver *d = emulator->driver;
    const size_t all = emulator->agent_count, begin = all * thread / d->threads, end = all * (thread + 1) / d->threads;
    for (size_t next = begin; atomic_load(&d->awake) && !atomic_load(&d->stopped);) {
        tt_status status = tt_emulator_tell_progress(emulator);
        if (status) {
            atomic_store(&d->stopped, status);
            return;
        }
        size_t index = claim(d, next, end);
        if (index == end)
            index = claim(d, begin, end);
        if (index == end && (index = claim(d, 0, all)) == all) {
            sched_yield();
            continue;
        }
        give_turn(emulator, d, index);
        if (index >= begin && index < end)
            next = index + 1;
    }
}

tt_status tt_threads_open(tt_emulator *emulator) {
    driver *d = NULL;
    TT_NEW(&emulator->arena, d, 1);
    TT_NEW(&emulator->arena, d->states, emulator->agent_count);
    TT_NEW(&emulator->arena, d->ready, emulator->agent_count / 64 + 1);
    d->threads =
        emulator->bytes < SMALLEST_SHARED_RUN ? 1 : tt_min(emulator->load->options.threads, emulator->agent_count);
    emulator->driver = d;
    emulator->wake = wake;
    return TT_OK;
}

tt_status tt_threads_run(tt_emulator *emulator) {
    driver *d = emulator->driver;
    const size_t lanes = emulator->load->program->lanes.count;
    for (size_t i = 0; i < lanes; i++)
        atomic_store_explicit(&d->states[i], READY, memory_order_relaxed);
    for (size_t i = 0; i < lanes; i += 64)
        atomic_store_explicit(&d->ready[i / 64], UINT64_MAX >> (64 - tt_min(lanes - i, 64)), memory_order_relaxed);
    atomic_store_explicit(&d->awake, lanes, memory_order_relaxed);
    pthreadpool_parallelize_1d(d->threads > 1 ? emulator->load->pool : NULL, work, emulator, d->threads, 0);
    tt_status status = atomic_exchange(&d->stopped, TT_OK);
    for (size_t i = 0; status && i < emulator->agent_count; i++) {
        atomic_store(&d->states[i], ASLEEP);
        atomic_store(&d->ready[i / 64], 0);
    }
    return status;
}
