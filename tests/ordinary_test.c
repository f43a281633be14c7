/* Traces and command lines as people write them, and the library in a locale that is unlike C. */
#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "hal/backend.h"
#include "tests/support/judge.h"
#include "tests/support/must.h"
#include "tests/support/scratch.h"

TestSuite(ordinary, .init = scratch_enter, .fini = scratch_leave);

static tt_replay replayed(const char *trace) {
    tt_replay replay;
    scratch_write_text("trace.json", trace);
    MUST(tt_trace_replay("trace.json", NULL, &replay));
    return replay;
}

#define WRITE                                                                                                          \
    "{\"proc\":\"BRISC\",\"type\":\"WRITE_\",\"noc\":\"NOC_0\",\"sx\":1,\"sy\":1,\"dx\":2,\"dy\":3,\"num_bytes\":64}"

Test(ordinary, traces_give_the_same_however_they_are_saved) {
    static const char *const rows[] = {"[" WRITE ",{\"proc\":\"NCRISC\",\"type\":\"READ\",\"noc\":\"NOC_1\",\"sx\":1,"
                                       "\"sy\":1,\"dx\":4,\"dy\":3,\"num_bytes\":8192}]",
                                       "\xef\xbb\xbf[\r\n" WRITE
                                       ",\r\n{\"proc\":\"NCRISC\",\"type\":\"READ\",\"noc\":\"NOC_1\",\"zone\":"
                                       "\"読み\",\"sx\":1.0,\"sy\":1,\"dx\":4,\"dy\":3,\"num_bytes\":8.192e3}]\r\n",
                                       "[" WRITE ",{\"Proc\":\"ncrisc\",\"TYPE\":\"Read\",\"NoC\":\"noc_1\",\"SX\":1,"
                                       "\"SY\":1,\"DX\":4,\"DY\":3,\"Num_Bytes\":8192}]"};
    const uint64_t cycles = replayed(rows[0]).cycles;
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        const tt_replay got = replayed(rows[i]);
        cr_expect(got.transfers == 2 && got.cycles == cycles, "%s", rows[i]);
    }
}

Test(ordinary, options_may_have_any_letter_case_and_paths_any_script) {
    scratch_write_text("größe.XML",
                       "<graph><input name='入力' shape='4' dtype='float32'/><output name='入力'/></graph>");
    scratch_result result = TT_GRAPH_CLI("run", "größe.XML", "--machine", "N300", "--backend", "Emulator", "--numerics",
                                         "DEVICE", "--output-dir", "出");
    cr_assert_eq(result.status, 0, "%s", result.err);
    result = TT_GRAPH_CLI("run", "größe.XML", "--input", "入力=出/入力.npy", "--numerics", "IEEE", "--output-dir", ".");
    cr_assert_eq(result.status, 0, "%s", result.err);
    const tt_bytes first = scratch_read("出/入力.npy"), second = scratch_read("入力.npy");
    cr_expect(first.size == second.size && !memcmp(first.data, second.data, first.size));
}

/* All that the library writes about one graph, as one text. */
static tt_text write_all(void) {
    tt_graph *graph =
        graph_of("{'machine': 'N300', 'inputs': [{'name': 'a', 'shape': [40, 64.0], 'dtype': 'BFLOAT16', "
                 "'layout': 'TILE', 'pad_value': 0.5, 'chip': 0}], 'nodes': [{'name': 'b', 'op': 'pad', 'inputs': "
                 "['a'], 'padding': [[1, 1]], 'value': 1.25, 'chip': 1}], 'outputs': ['b']}");
    tt_program *program = NULL;
    tt_estimate *estimate = NULL;
    char *texts[2] = {0};
    MUST(tt_compile(graph, NULL, &program));
    MUST(tt_program_estimate(program, &(tt_estimate_options){"trace", "timeline"}, &estimate));
    MUST(tt_program_describe(program, TT_DISASSEMBLY, &texts[0]));
    MUST(tt_estimate_describe(estimate, &texts[1]));
    MUST(tt_program_report(program, "page"));
    tt_text all = {0};
    static const char *const files[] = {"g.json", "g.xml", "g.dot", "trace", "timeline", "page"};
    for (size_t i = 0; i < TT_COUNT(files); i++) {
        if (*files[i] == 'g')
            MUST(tt_graph_save(graph, files[i]));
        tt_text_print(&all, "%s", (const char *)scratch_read(files[i]).data);
    }
    for (size_t i = 0; i < TT_COUNT(texts); i++) {
        tt_text_print(&all, "%s", texts[i]);
        free(texts[i]);
    }
    tt_estimate_free(estimate);
    tt_program_free(program);
    tt_graph_free(graph);
    return all;
}

Test(ordinary, nothing_depends_on_the_locale) {
    tt_text plain = write_all();
    scratch_use_turkish();
    tt_text turkish = write_all();
    cr_expect(plain.size == turkish.size && !strcmp(plain.data, turkish.data));
    cr_expect_eq(replayed("[" WRITE "]").transfers, 1);
    const tt_backend *backend = NULL;
    MUST(tt_backend_find("TTSIM", &backend));
    tt_text_free(&plain);
    tt_text_free(&turkish);
}
