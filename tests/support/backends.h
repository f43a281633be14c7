/* Tests that run on every back end. */
#ifndef TT_TESTS_SUPPORT_BACKENDS_H
#define TT_TESTS_SUPPORT_BACKENDS_H

#include <criterion/criterion.h>

#include "tests/support/rig.h"

/* Defines a test for each back end, and is followed by their one body, which is given `backend`. */
#define ON_EACH_BACKEND(suite, name)                                                                                   \
    static void name(const char *backend);                                                                             \
    Test(suite, name##_on_the_emulator) {                                                                              \
        name("emulator");                                                                                              \
    }                                                                                                                  \
    Test(suite, name##_on_ttsim) {                                                                                     \
        name("ttsim");                                                                                                 \
    }                                                                                                                  \
    static void name(const char *backend)

/* These report the test as skipped if it needs ttsim and the machine's model is not installed. */
const char *need_ttsim(const char *machine); /* Returns the model's path. */
void need_backend(const char *machine, const char *backend);

void open_rig(rig *it, const char *machine, const char *backend);
void run_rig(rig *it);

/* A copy of a buffer's `before`, for the test to turn into what it expects. It lives as long as the rig. */
uint8_t *expected_bytes(rig *it, const rig_buffer *buffer);
void expect_bytes(const uint8_t *got, const uint8_t *wanted, size_t count, const char *what);
void expect_buffer(const rig_buffer *buffer, const uint8_t *wanted, const char *what);

#endif
