#include "tests/support/backends.h"

#include <string.h>

#include "hal/ttsim/ttsim.h"

const char *need_ttsim(const char *machine) {
    static tt_arena arena; /* It keeps the paths, and is still reachable when a skip ends the test. */
    tt_machine found;
    const char *path = NULL;
    cr_assert_null(tt_machine_find(machine, &arena, &found));
    tt_status status = tt_ttsim_library(&found, &arena, &path);
    const bool missing = status;
    tt_status_free(status);
    if (missing)
        cr_skip_test("ttsim's model of %s is not installed", machine);
    return path;
}

void need_backend(const char *machine, const char *backend) {
    if (strcmp(backend, tt_ttsim_backend.name) == 0)
        need_ttsim(machine);
}

void open_rig(rig *it, const char *machine, const char *backend) {
    need_backend(machine, backend);
    rig_open(it, machine, backend);
    cr_assert_null(it->failure, "%s", tt_status_message(it->failure));
}

void run_rig(rig *it) {
    tt_status status = rig_run(it);
    cr_assert_null(status, "%s: %s", it->program->machine.name, tt_status_message(status));
}

uint8_t *expected_bytes(rig *it, const rig_buffer *buffer) {
    uint8_t *copy = tt_arena_copy(&it->program->arena, buffer->before, (size_t)buffer->banks * buffer->bytes);
    cr_assert_not_null(copy);
    return copy;
}

void expect_bytes(const uint8_t *got, const uint8_t *wanted, size_t count, const char *what) {
    for (size_t i = 0; i < count; i++) {
        if (got[i] != wanted[i]) {
            cr_expect_fail("%s: byte %zu is %#04x, not %#04x", what, i, got[i], wanted[i]);
            return;
        }
    }
}

void expect_buffer(const rig_buffer *buffer, const uint8_t *wanted, const char *what) {
    expect_bytes(buffer->after, wanted, (size_t)buffer->banks * buffer->bytes, what);
}
