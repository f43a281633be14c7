#include "base/threads.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/arithmetic.h"

enum { SPIN_NANOSECONDS = 200000, LONGEST_SLEEP_NANOSECONDS = 1000000, CACHE_LINES = 128 };

/* ---- Waiting ---- */

static uint64_t nanoseconds_since(uint64_t *since) {
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    const uint64_t now = (uint64_t)clock.tv_sec * 1000000000 + (uint64_t)clock.tv_nsec;
    if (!*since)
        *since = now;
    return now - *since;
}

void tt_pause(uint64_t *since) {
    const uint64_t waited = nanoseconds_since(since);
    if (waited > SPIN_NANOSECONDS)
        nanosleep(&(struct timespec){.tv_nsec = (long)tt_min(waited / 32, LONGEST_SLEEP_NANOSECONDS)}, NULL);
}

/* ---- Teams ---- */

typedef struct member {
    _Alignas(CACHE_LINES) atomic_size_t next; /* of its stretch of the job */
    size_t end;
    tt_team *team;
    pthread_t thread;
} member;

/* The door has the number of the job, whether helpers may still join it, and how many are at work on it. */
#define OPEN ((uint64_t)1 << 31)
#define JOB ((uint64_t)1 << 32)

struct tt_team {
    _Atomic uint64_t door;
    tt_task_function task; /* NULL ends the helpers */
    void *context;
    uint32_t size;
    atomic_uint sleepers;
    pthread_mutex_t lock;
    pthread_cond_t bell;
    member members[]; /* the caller is the first */
};

static void take_part(tt_team *team, size_t own) {
    for (size_t i = 0; i < team->size; i++) {
        member *m = &team->members[(own + i) % team->size];
        for (size_t index; (index = atomic_fetch_add_explicit(&m->next, 1, memory_order_relaxed)) < m->end;)
            team->task(team->context, index);
    }
}

/* Returns the door once it has a later job than `seen` has. */
static uint64_t await_job(tt_team *team, uint64_t seen) {
    uint64_t door = 0;
    for (uint64_t since = 0; nanoseconds_since(&since) < SPIN_NANOSECONDS;)
        if ((door = atomic_load(&team->door)) / JOB != seen / JOB)
            return door;
    pthread_mutex_lock(&team->lock);
    team->sleepers++;
    while ((door = atomic_load(&team->door)) / JOB == seen / JOB)
        pthread_cond_wait(&team->bell, &team->lock);
    team->sleepers--;
    pthread_mutex_unlock(&team->lock);
    return door;
}

static void *help(void *context) {
    member *self = context;
    tt_team *team = self->team;
    for (uint64_t door = 0;;) {
        door = await_job(team, door);
        while (door & OPEN && !atomic_compare_exchange_weak(&team->door, &door, door + 1)) {
        }
        if (!(door & OPEN))
            continue;
        if (!team->task)
            return NULL;
        take_part(team, (size_t)(self - team->members));
        atomic_fetch_sub(&team->door, 1);
    }
}

static void announce(tt_team *team, tt_task_function task, void *context) {
    team->task = task;
    team->context = context;
    atomic_fetch_add(&team->door, JOB + OPEN);
    if (team->sleepers) {
        pthread_mutex_lock(&team->lock);
        pthread_mutex_unlock(&team->lock);
        pthread_cond_broadcast(&team->bell);
    }
}

void tt_team_run(tt_team *team, tt_task_function task, void *context, size_t count) {
    if (!team || count < 2) {
        for (size_t index = 0; index < count; index++)
            task(context, index);
        return;
    }
    for (size_t i = 0; i < team->size; i++) {
        atomic_store_explicit(&team->members[i].next, tt_ceil_div(count * i, team->size), memory_order_relaxed);
        team->members[i].end = tt_ceil_div(count * (i + 1), team->size);
    }
    announce(team, task, context);
    take_part(team, 0);
    atomic_fetch_sub(&team->door, OPEN);
    for (uint64_t since = 0; atomic_load(&team->door) % OPEN;)
        tt_pause(&since);
}

tt_status tt_team_open(uint32_t threads, tt_team **team) {
    *team = NULL;
    if (threads < 2)
        return TT_OK;
    tt_team *made = aligned_alloc(CACHE_LINES, sizeof *made + threads * sizeof(member));
    if (!made)
        return tt_no_memory();
    *made = (tt_team){.size = 1, .lock = PTHREAD_MUTEX_INITIALIZER, .bell = PTHREAD_COND_INITIALIZER};
    for (; made->size < threads; made->size++) {
        member *m = &made->members[made->size];
        m->team = made;
        const int error = pthread_create(&m->thread, NULL, help, m);
        if (error) {
            char room[128];
            tt_team_close(made);
            return tt_error(TT_NO_MEMORY, "the host cannot start %u threads: %s", threads,
                            strerror_r(error, room, sizeof room));
        }
    }
    *team = made;
    return TT_OK;
}

void tt_team_close(tt_team *team) {
    if (!team)
        return;
    announce(team, NULL, NULL);
    for (uint32_t i = 1; i < team->size; i++)
        pthread_join(team->members[i].thread, NULL);
    pthread_cond_destroy(&team->bell);
    pthread_mutex_destroy(&team->lock);
    free(team);
}
