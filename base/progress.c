#include "base/progress.h"

#include <time.h>

enum { PERIOD_MILLISECONDS = 50 };

static _Thread_local tt_watcher current;
static _Thread_local int64_t due;

static int64_t milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

tt_watcher tt_watch(tt_watcher watcher) {
    const tt_watcher before = current;
    current = watcher;
    due = milliseconds() + PERIOD_MILLISECONDS;
    return before;
}

bool tt_progress_is_due(void) {
    return current.call && milliseconds() >= due;
}

tt_status tt_progress_tell(const char *stage, uint64_t done, uint64_t total) {
    if (!tt_progress_is_due())
        return TT_OK;
    const double part = done < total ? (double)done / (double)total : 1;
    const bool goes_on = current.call(current.context, stage, total ? part : -1);
    due = milliseconds() + PERIOD_MILLISECONDS;
    return goes_on ? TT_OK : tt_error(TT_STOPPED, "stopped while %s", stage);
}
