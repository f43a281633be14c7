/* Graph algorithms. This is the only way to igraph: it holds the lock, the error handlers and the seed. */
#ifndef TT_SCHEDULER_NETWORK_H
#define TT_SCHEDULER_NETWORK_H

#include "base/arena.h"
#include "hal/machine.h"

typedef struct tt_edge {
    uint32_t from, to;
    double weight;
} tt_edge;

typedef struct tt_network {
    uint32_t vertex_count;
    TT_VECTOR(tt_edge) edges;
} tt_network;

/* Results have an entry for each vertex unless they say otherwise. */

/* Directed. Strongly connected components: an edge lies on a cycle if its ends have the same number. */
tt_status tt_network_components(const tt_network *network, uint32_t *component);

/* Directed. The vertices in the order in which a depth-first search from `root`, and then from the rest, leaves them.
 */
tt_status tt_network_post_order(const tt_network *network, uint32_t root, uint32_t *order);

/* Undirected, weighted. Clusters with heavy edges inside and light ones between, numbered from 0. */
tt_status tt_network_clusters(const tt_network *network, uint32_t *cluster);

/* Directed, unweighted. hops[a * vertex_count + b], or TT_NONE where there is no path. */
tt_status tt_network_hops(const tt_network *network, uint32_t *hops);

/* The machine's chips, with an edge for each end of a link, and the hops between them. Both live in `arena`. */
tt_status tt_chip_network(const tt_machine *machine, tt_arena *arena, tt_network *links, uint32_t **hops);

/* Directed, weighted. The last edge of a lightest path from `root`; TT_NONE for the root, and where there is none. */
tt_status tt_network_path_tree(const tt_network *network, uint32_t root, uint32_t *last_edge);

/* Undirected, weighted. The vertices in an order that keeps heavy edges short: that of the Fiedler vector. It needs two
 * vertices or more, and takes cubic time. */
tt_status tt_network_line(const tt_network *network, uint32_t *order);

/* Directed, unweighted. The greatest flow between two vertices, which is the number of paths that share no edge. */
tt_status tt_network_flow(const tt_network *network, uint32_t from, uint32_t to, uint32_t *flow);

#endif
