/* Making and passing on failures. */
#ifndef TT_BASE_STATUS_H
#define TT_BASE_STATUS_H

#include "tt_graph.h"

/* None of these returns TT_OK. */
__attribute__((format(printf, 2, 3), returns_nonnull)) tt_status tt_error(tt_code code, const char *format, ...);
__attribute__((returns_nonnull)) tt_status tt_no_memory(void);

/* Puts "CONTEXT: " in front of the message. Takes over `status`; TT_OK passes through. */
__attribute__((format(printf, 2, 3))) tt_status tt_status_wrap(tt_status status, const char *format, ...);

#define TT_TRY(call)                                                                                                   \
    do {                                                                                                               \
        tt_status tt_tried = (call);                                                                                   \
        if (tt_tried)                                                                                                  \
            return tt_tried;                                                                                           \
    } while (0)

#endif
