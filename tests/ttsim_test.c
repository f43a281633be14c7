/* What is particular to the ttsim back end: finding it, its process, its links, and its failures. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <criterion/criterion.h>
#include <criterion/redirect.h>

#include "hal/cabling.h"
#include "hal/card/firmware.h"
#include "hal/ttsim/simulator.h"
#include "kernels/firmware/launch.h"
#include "tests/support/backends.h"
#include "tests/support/scratch.h"

TestSuite(ttsim, .init = scratch_enter, .fini = scratch_leave);

static void expect_failure(tt_status status, tt_code code, const char *words) {
    cr_assert_not_null(status, "no failure that says '%s'", words);
    cr_expect_eq(tt_status_code(status), code, "%s", tt_status_message(status));
    cr_expect(strstr(tt_status_message(status), words), "'%s' lacks '%s'", tt_status_message(status), words);
    tt_status_free(status);
}

static tt_status run_nothing(const char *machine) {
    rig it;
    rig_open(&it, machine, "ttsim");
    tt_status status = rig_run(&it);
    rig_close(&it);
    return status;
}

Test(ttsim, a_missing_library_says_where_it_is_published) {
    setenv("TT_GRAPH_TTSIM_DIR", "nowhere", 1);
    expect_failure(run_nothing("n150"), TT_UNAVAILABLE, "nowhere/libttsim_wh.so");
    expect_failure(run_nothing("p300"), TT_UNAVAILABLE, "https://github.com/tenstorrent/ttsim/releases");
    setenv("TT_GRAPH_TTSIM_DIR", "", 1);
    setenv("HOME", "home", 1);
    expect_failure(run_nothing("bh-galaxy"), TT_UNAVAILABLE, "home/sim/libttsim_bh_x32.so");
}

Test(ttsim, a_machine_without_a_model_is_refused_by_name) {
    expect_failure(run_nothing("p150x8"), TT_UNAVAILABLE, "no model of machine 'p150x8'");
}

Test(ttsim, a_file_that_is_no_library_is_named) {
    scratch_write_text("libttsim_wh.so", "<html>Not Found</html>");
    setenv("TT_GRAPH_TTSIM_DIR", ".", 1);
    expect_failure(run_nothing("n150"), TT_UNAVAILABLE, "cannot start ttsim from ./libttsim_wh.so: ");
}

Test(ttsim, a_library_under_the_wrong_name_is_refused) {
    char *library = realpath(need_ttsim("n150"), NULL);
    cr_assert_eq(symlink(library, "libttsim_wh_x2.so"), 0);
    free(library);
    setenv("TT_GRAPH_TTSIM_DIR", ".", 1);
    expect_failure(run_nothing("n300"), TT_UNAVAILABLE, "simulates 1 Wormhole chips, but machine 'n300' has 2");
}

Test(ttsim, its_own_complaint_becomes_the_error_and_is_not_printed) {
    rig it;
    open_rig(&it, "n150", "ttsim");
    cr_redirect_stdout();
    cr_redirect_stderr();
    rig_buffer *from = rig_add_buffer(&it, 0, 1, 1, 64), *to = rig_add_buffer(&it, 0, 0, 1, 64);
    rig_move(&it, rig_add_lane(&it, 0, 0, 0),
             (tt_move_draft){.from = rig_far(from, 4, 64),
                             .to = rig_near(to, 0),
                             .steps = {rig_step(&(tt_step){.kind = TT_READ, .size = 16}, NULL)}});
    for (int run = 0; run < 2; run++)
        expect_failure(rig_run(&it), TT_RUN_FAILED, "ERROR: UndefinedBehavior: noc_cmd_ctrl: read: alignment");
    rig_close(&it);
    cr_expect_stdout_eq_str("");
    cr_expect_stderr_eq_str("");
}

Test(ttsim, a_crash_is_an_error) {
    tt_simulator simulator;
    cr_assert_null(tt_simulator_start(&simulator, need_ttsim("p150"), NULL));
    cr_assert_eq(kill(simulator.process, SIGKILL), 0);
    expect_failure(simulator.bus.wait(&simulator.bus, 1), TT_RUN_FAILED, "ttsim has stopped: it was ended by signal 9");
    simulator.bus.close(&simulator.bus);
    cr_expect(waitpid(-1, NULL, WNOHANG) == -1 && errno == ECHILD, "a process is left");
}

/* The host here has also closed its standard files, whose numbers the simulator's then take. */
Test(ttsim, it_does_not_outlive_its_host) {
    const char *library = need_ttsim("n150");
    cr_assert_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    const pid_t host = fork();
    if (!host) {
        tt_simulator simulator;
        for (int file = 0; file < 3; file++)
            close(file);
        _exit(tt_simulator_start(&simulator, library, NULL) || simulator.bus.wait(&simulator.bus, 1));
    }
    int status = -1;
    cr_assert(waitpid(host, &status, 0) == host && status == 0);
    alarm(240);
    cr_expect(wait(&status) > 0 && status == 0, "the orphan did not end by itself");
}

Test(ttsim, discovery_keeps_the_chip_ids_of_the_presets) {
    static const struct {
        const char *machine;
        uint32_t links;
        bool as_the_preset;
    } rows[] = {{"n300", 2, true},    {"t3k", 20, true},      {"p300", 2, true},
                {"p150x4", 8, false}, {"galaxy", 256, false}, {"bh-galaxy", 104, false}};
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        rig preset, found;
        open_rig(&found, rows[i].machine, "ttsim");
        open_rig(&preset, rows[i].machine, "emulator");
        const tt_machine *machine = &found.program->machine;
        cr_expect_eq(tt_machine_link_count(machine), rows[i].links, "%s: %u", rows[i].machine,
                     tt_machine_link_count(machine));
        bool same = true;
        for (uint32_t chip = 0; chip < machine->chip_count; chip++) {
            for (uint32_t channel = 0; channel < TT_ETHERNET_CHANNELS; channel++) {
                const tt_link link = machine->chips[chip].links[channel];
                const tt_link back = machine->chips[link.chip].links[link.channel];
                cr_expect(!link.up || (back.up && back.chip == chip && back.channel == channel));
                same &= !link.up || !memcmp(&link, &preset.program->machine.chips[chip].links[channel], sizeof link);
            }
        }
        cr_expect_eq(same, rows[i].as_the_preset, "%s", rows[i].machine);
        rig_close(&found);
        rig_close(&preset);
    }
}

Test(ttsim, a_program_that_needs_a_missing_link_is_refused) {
    rig it;
    open_rig(&it, "n300", "ttsim");
    tt_router_setup setup = {0};
    tt_router_program router = {0, 3, &setup};
    cr_assert_null(tt_machine_connect(&it.program->machine, 0, 3, 1, 5));
    it.program->routers.items = &router;
    it.program->routers.count = 1;
    expect_failure(rig_run(&it), TT_UNAVAILABLE, "the link from channel 3 of chip 0 to channel 5 of chip 1");
    rig_close(&it);
}

Test(ttsim, the_firmware_stays_in_its_own_memory) {
    enum { TUNNEL_QUEUES = 0x11000 };
    cr_expect_leq(TT_ROUTER_LAUNCH + sizeof(tt_launch), TUNNEL_QUEUES);
    for (tt_arch_id arch = 0; arch < TT_ARCHS; arch++) {
        for (tt_firmware firmware = 0; firmware < TT_FIRMWARES; firmware++) {
            const bool router = firmware == TT_ETHERNET_FIRMWARE;
            tt_code_segment code;
            uint32_t count = 0;
            for (; tt_firmware_segment(arch, firmware, count, &code); count++) {
                cr_expect_geq(code.address, router ? TT_ROUTER_ENTRY : 0U);
                cr_expect_leq(code.address + code.bytes,
                              router ? (uint32_t)TT_ROUTER_LAUNCH : (uint32_t)TT_FIRMWARE_END);
            }
            cr_expect_gt(count, 0);
        }
    }
}
