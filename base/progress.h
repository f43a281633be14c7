/* Telling the calling thread's watcher, if it has one, how far long work has come. */
#ifndef TT_BASE_PROGRESS_H
#define TT_BASE_PROGRESS_H

#include "base/status.h"

/* Whether it is time to. Cheap enough for a loop, and always false on the library's own threads. */
bool tt_progress_is_due(void);

/* Does so if it is time. Fails with TT_STOPPED if the watcher says to stop. `total` is 0 if it is not known. */
tt_status tt_progress_tell(const char *stage, uint64_t done, uint64_t total);

#endif
