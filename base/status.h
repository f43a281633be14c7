/* Making and passing on failures. */
#ifndef TT_BASE_STATUS_H
#define TT_BASE_STATUS_H

#include "tt_graph.h"

/* None of these returns TT_OK. */
__attribute__((format(printf, 2, 3), returns_nonnull)) tt_status tt_error(tt_code code, const char *format, ...);
__attribute__((returns_nonnull)) tt_status tt_no_memory(void);

/* Puts "CONTEXT: " in front of the message. Takes over `status`; TT_OK passes through. */
__attribute__((format(printf, 2, 3))) tt_status tt_status_wrap(tt_status status, const char *format, ...);

/* Before version 15, clang's analyser ignores returns_nonnull, and follows each failure on as if it were a success. */
#ifdef __clang_analyzer__
#define TT_NEVER_OK(call) ((call) ?: (__builtin_unreachable(), TT_OK))
#define tt_error(...) TT_NEVER_OK(tt_error(__VA_ARGS__))
#define tt_no_memory() TT_NEVER_OK(tt_no_memory())
#define tt_status_wrap(status, ...)                                                                                    \
    ({                                                                                                                 \
        tt_status tt_cause = (status);                                                                                 \
        tt_cause ? TT_NEVER_OK(tt_status_wrap(tt_cause, __VA_ARGS__)) : TT_OK;                                         \
    })
#endif

#define TT_TRY(call)                                                                                                   \
    do {                                                                                                               \
        tt_status tt_tried = (call);                                                                                   \
        if (tt_tried)                                                                                                  \
            return tt_tried;                                                                                           \
    } while (0)

#endif
