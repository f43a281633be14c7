#include <criterion/criterion.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/threads.h"

enum { MOST_TASKS = 40 };

static void count_call(void *context, size_t index) {
    ((int *)context)[index]++;
}

Test(team, does_each_task_once) {
    for (uint32_t threads = 1; threads <= 5; threads++) {
        tt_team *team = NULL;
        cr_assert_null(tt_team_open(threads, &team));
        for (size_t job = 0; job < 4000; job++) {
            int calls[MOST_TASKS] = {0};
            tt_team_run(team, count_call, calls, job % MOST_TASKS);
            for (size_t i = 0; i < MOST_TASKS; i++)
                cr_assert_eq(calls[i], i < job % MOST_TASKS, "%u threads, job %zu, task %zu", threads, job, i);
        }
        tt_team_close(team);
    }
}

/* Ends only if another thread has the other task at the same time. */
static void meet(void *context, size_t index) {
    atomic_int *arrived = context;
    (void)index;
    ++*arrived;
    for (uint64_t since = 0; *arrived < 2;)
        tt_pause(&since);
}

Test(team, wakes_helpers_that_have_gone_to_sleep, .timeout = 300) {
    tt_team *team = NULL;
    cr_assert_null(tt_team_open(2, &team));
    for (int job = 0; job < 20; job++) {
        atomic_int arrived = 0;
        usleep((useconds_t)job * 50);
        tt_team_run(team, meet, &arrived, 2);
        cr_assert_eq(arrived, 2);
    }
    tt_team_close(team);
}
