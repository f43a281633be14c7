#ifndef TT_TESTS_SUPPORT_MUST_H
#define TT_TESTS_SUPPORT_MUST_H

#include <criterion/criterion.h>

#include "tt_graph.h"

/* Ends the test with the call's message, unless it succeeds. */
#define MUST(call)                                                                                                     \
    do {                                                                                                               \
        tt_status failure = (call);                                                                                    \
        cr_assert_null(failure, "%s", tt_status_message(failure));                                                     \
    } while (0)

#endif
