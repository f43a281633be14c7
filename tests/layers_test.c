/* Which folder may include what, as docs/design.md has it. */
#include <criterion/criterion.h>
#include <glob.h>
#include <string.h>

#include "base/arithmetic.h"
#include "base/text.h"
#include "tests/support/scratch.h"

TestSuite(layers, .init = scratch_enter, .fini = scratch_leave);

#define OF_THE_RUNTIME "\"base/", "\"kernels/", "\"tt_"
#define OF_THE_COMPILER "<igraph", "<libxml/", "<cJSON"

/* The first row whose path starts a file's is for that file. Each word is the start of what follows #include. A header
 * in quotes must be allowed; one of the system's must not be refused, or else be allowed. */
static const struct layer {
    const char *path, *allowed[8], *refused[4];
} layers[] = {
    {"base/", {"\"base/", "\"tt_"}, {OF_THE_COMPILER}},
    {"kernels/host/", {"\"kernels/", "\"tt_dtype.h"}, {OF_THE_COMPILER}},
    {"kernels/", {"\"kernels/", "\"tt_dtype.h", "<stdbool.h", "<stddef.h", "<stdint.h"}, {"<"}},
    {"hal/", {"\"hal/", OF_THE_RUNTIME}, {OF_THE_COMPILER}},
    {"graph/", {"\"graph/", OF_THE_RUNTIME}, {OF_THE_COMPILER}},
    {"scheduler/network.c", {"\"scheduler/", "\"base/", "<igraph"}, {OF_THE_COMPILER}},
    {"scheduler/", {"\"scheduler/", "\"graph/", "\"hal/", OF_THE_RUNTIME}, {OF_THE_COMPILER}},
    {"frontends/", {"\"frontends/", "\"scheduler/", "\"graph/", "\"hal/", OF_THE_RUNTIME}, {"<igraph"}},
    {"include/", {"\"tt_"}, {OF_THE_COMPILER}},
    {"examples/", {"\"tt_"}, {OF_THE_COMPILER}},
};

static bool starts_with_any(const char *text, const char *const *starts) {
    while (*starts && strncmp(text, *starts, strlen(*starts)) != 0)
        starts++;
    return *starts;
}

static void check_file(const char *path) {
    static const char directive[] = "#include ";
    const char *name = path + sizeof TT_SOURCE_DIR;
    const struct layer *layer = layers;
    while (strncmp(name, layer->path, strlen(layer->path)) != 0)
        layer++;
    for (const char *at = scratch_read(path).data; (at = strstr(at, directive));) {
        at += strlen(directive);
        cr_expect(starts_with_any(at, layer->allowed) || (*at == '<' && !starts_with_any(at, layer->refused)),
                  "%s may not include %.*s", name, (int)strcspn(at, "\n"), at);
    }
}

Test(layers, includes_point_down) {
    for (size_t i = 0; i < TT_COUNT(layers); i++) {
        const int folder = (int)strcspn(layers[i].path, "/");
        tt_text pattern = {0};
        tt_text_print(&pattern, "%s/%.*s/{,*/,*/*/,*/*/*/}*.[ch]", TT_SOURCE_DIR, folder, layers[i].path);
        glob_t found;
        cr_assert_eq(glob(pattern.data, GLOB_BRACE, NULL, &found), 0, "%s", pattern.data);
        for (char **path = found.gl_pathv; *path; path++)
            check_file(*path);
        globfree(&found);
        tt_text_free(&pattern);
    }
}
