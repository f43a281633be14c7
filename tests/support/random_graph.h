/* Small valid graphs with ragged shapes, every dtype, tile and sharding, and pinned and free chips. */
#ifndef TT_TESTS_SUPPORT_RANDOM_GRAPH_H
#define TT_TESTS_SUPPORT_RANDOM_GRAPH_H

#include "tt_graph.h"

typedef enum random_kind {
    RANDOM_MOVES,
    RANDOM_MATHS, /* and moves */
    RANDOM_MESHES /* collectives, maths and moves */
} random_kind;

tt_graph *random_graph(random_kind kind, uint64_t seed);

#endif
