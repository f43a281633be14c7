/* Programs whose predicted times are held against published ones, or against each other. The benchmark uses this too.
 */
#ifndef TT_TESTS_SUPPORT_DEVICE_TIME_H
#define TT_TESTS_SUPPORT_DEVICE_TIME_H

#include "base/text.h"

typedef struct published {
    tt_label name;
    double measured, predicted; /* in cycles or in bytes a cycle, as the name says */
} published;

typedef TT_VECTOR(published) published_figures;

/* Tenstorrent's NoC microbenchmarks on both chips, from tt-metal's noc_latencies.yaml. */
tt_status predict_microbenchmarks(tt_arena *arena, published_figures *figures);

/* Of a graph in JSON or XML. */
tt_status predict_graph(const char *text, size_t size, bool no_fuse, uint64_t *cycles, uint64_t *bound);

/* Graphs of three or more moves in a row; the last has no name. */
extern const struct chain {
    const char *name;
    double gain; /* the least that fusing is to give */
    const char *json;
} chains[];

#endif
