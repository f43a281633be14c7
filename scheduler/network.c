#include "scheduler/network.h"

#include <errno.h>
#include <igraph.h>
#include <pthread.h>
#include <setjmp.h>

/* igraph's handlers, clean-up stack and random generator are shared by the process. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

typedef struct call {
    const tt_network *network;
    uint32_t root;
    uint32_t *result;
    uint32_t target;
    igraph_t graph;
    igraph_vector_t weights;
    igraph_vector_int_t numbers; /* for the algorithm's answer, which becomes `result` */
} call;

typedef igraph_error_t (*algorithm)(call *c);

static igraph_error_t run_on_graph(call *c, bool directed, algorithm run) {
    const tt_network *network = c->network;
    const igraph_integer_t edges = (igraph_integer_t)network->edges.count;
    IGRAPH_CHECK(igraph_vector_int_init(&c->numbers, 2 * edges));
    IGRAPH_FINALLY(igraph_vector_int_destroy, &c->numbers);
    IGRAPH_CHECK(igraph_vector_init(&c->weights, edges));
    IGRAPH_FINALLY(igraph_vector_destroy, &c->weights);
    for (igraph_integer_t i = 0; i < edges; i++) {
        VECTOR(c->numbers)[2 * i] = network->edges.items[i].from;
        VECTOR(c->numbers)[2 * i + 1] = network->edges.items[i].to;
        VECTOR(c->weights)[i] = network->edges.items[i].weight;
    }
    IGRAPH_CHECK(igraph_create(&c->graph, &c->numbers, network->vertex_count, directed));
    IGRAPH_FINALLY(igraph_destroy, &c->graph);
    igraph_vector_int_clear(&c->numbers);
    IGRAPH_CHECK(run(c));
    for (igraph_integer_t i = 0; i < igraph_vector_int_size(&c->numbers); i++)
        c->result[i] = VECTOR(c->numbers)[i] < 0 ? TT_NONE : (uint32_t)VECTOR(c->numbers)[i];
    igraph_destroy(&c->graph);
    igraph_vector_destroy(&c->weights);
    igraph_vector_int_destroy(&c->numbers);
    IGRAPH_FINALLY_CLEAN(3);
    return IGRAPH_SUCCESS;
}

static jmp_buf escape;
static igraph_error_t escaped_with;

/* Some of igraph's algorithms pass over a failure and go on with what the clean-up has freed. So once that has taken
 * all, the graph included, they are left by a jump. While something remains, igraph has a recovery of its own. */
static void clean_up(const char *reason, const char *file, int line, igraph_error_t error) {
    (void)reason, (void)file, (void)line;
    IGRAPH_FINALLY_FREE();
    escaped_with = error;
    if (IGRAPH_FINALLY_STACK_EMPTY)
        longjmp(escape, 1);
}

/* Others find that an allocation has failed by an assertion, which would abort. */
static void fail_assertion(const char *reason, const char *file, int line) {
    clean_up(reason, file, line, errno == ENOMEM ? IGRAPH_ENOMEM : IGRAPH_EINTERNAL);
    longjmp(escape, 1);
}

static igraph_error_t run_guarded(call *c, bool directed, algorithm run) {
    errno = 0;
    if (setjmp(escape))
        return escaped_with;
    return run_on_graph(c, directed, run);
}

static tt_status run_locked(call c, bool directed, algorithm run) {
    pthread_mutex_lock(&lock);
    igraph_error_handler_t *on_error = igraph_set_error_handler(clean_up);
    igraph_warning_handler_t *on_warning = igraph_set_warning_handler(igraph_warning_handler_ignore);
    igraph_fatal_handler_t *on_fatal = igraph_set_fatal_handler(fail_assertion);
    igraph_error_t error = run_guarded(&c, directed, run);
    igraph_set_fatal_handler(on_fatal);
    igraph_set_warning_handler(on_warning);
    igraph_set_error_handler(on_error);
    pthread_mutex_unlock(&lock);
    if (error == IGRAPH_ENOMEM)
        return tt_no_memory();
    return error ? tt_error(TT_INTERNAL, "igraph: %s", igraph_strerror(error)) : TT_OK;
}

static igraph_error_t components(call *c) {
    return igraph_connected_components(&c->graph, &c->numbers, NULL, NULL, IGRAPH_STRONG);
}

tt_status tt_network_components(const tt_network *network, uint32_t *component) {
    return run_locked((call){network, 0, component}, true, components);
}

static igraph_error_t post_order(call *c) {
    return igraph_dfs(&c->graph, c->root, IGRAPH_OUT, true, NULL, &c->numbers, NULL, NULL, NULL, NULL, NULL);
}

tt_status tt_network_post_order(const tt_network *network, uint32_t root, uint32_t *order) {
    return run_locked((call){network, root, order}, true, post_order);
}

/* Louvain shuffles the vertices with the default generator, so that is seeded for the call. In igraph 0.10.2 it frees
 * memory twice if an allocation fails, so more than it needs is first asked for and given back. */
static igraph_error_t clusters(call *c) {
    enum { AMPLE_BYTES = 1024 }; /* for each vertex and edge */
    void *room = igraph_malloc(AMPLE_BYTES * (c->network->vertex_count + c->network->edges.count + 1024));
    if (!room)
        IGRAPH_ERROR("no room for clustering", IGRAPH_ENOMEM);
    igraph_free(room);
    IGRAPH_CHECK(igraph_rng_seed(igraph_rng_default(), 1));
    return igraph_community_multilevel(&c->graph, &c->weights, 1, &c->numbers, NULL, NULL);
}

tt_status tt_network_clusters(const tt_network *network, uint32_t *cluster) {
    return run_locked((call){network, 0, cluster}, false, clusters);
}

static igraph_error_t hop_counts(call *c) {
    const igraph_integer_t count = c->network->vertex_count;
    igraph_matrix_t matrix;
    IGRAPH_CHECK(igraph_matrix_init(&matrix, 0, 0));
    IGRAPH_FINALLY(igraph_matrix_destroy, &matrix);
#if IGRAPH_VERSION_MAJOR >= 1
    IGRAPH_CHECK(igraph_distances(&c->graph, NULL, &matrix, igraph_vss_all(), igraph_vss_all(), IGRAPH_OUT));
#else
    IGRAPH_CHECK(igraph_distances(&c->graph, &matrix, igraph_vss_all(), igraph_vss_all(), IGRAPH_OUT));
#endif
    for (igraph_integer_t a = 0; a < count; a++)
        for (igraph_integer_t b = 0; b < count; b++)
            c->result[a * count + b] = MATRIX(matrix, a, b) < (double)count ? (uint32_t)MATRIX(matrix, a, b) : TT_NONE;
    igraph_matrix_destroy(&matrix);
    IGRAPH_FINALLY_CLEAN(1);
    return IGRAPH_SUCCESS;
}

tt_status tt_network_hops(const tt_network *network, uint32_t *hops) {
    return run_locked((call){network, 0, hops}, true, hop_counts);
}

tt_status tt_chip_network(const tt_machine *machine, tt_arena *arena, tt_network *links, uint32_t **hops) {
    *links = (tt_network){machine->chip_count};
    for (uint32_t chip = 0; chip < machine->chip_count; chip++)
        for (uint32_t channel = 0; channel < TT_ETHERNET_CHANNELS; channel++)
            if (machine->chips[chip].links[channel].up)
                TT_PUSH(arena, links->edges, (tt_edge){chip, machine->chips[chip].links[channel].chip});
    TT_NEW(arena, *hops, (size_t)machine->chip_count * machine->chip_count);
    return tt_network_hops(links, *hops);
}

static igraph_error_t path_tree(call *c) {
    return igraph_get_shortest_paths_dijkstra(&c->graph, NULL, NULL, c->root, igraph_vss_all(), &c->weights, IGRAPH_OUT,
                                              NULL, &c->numbers);
}

tt_status tt_network_path_tree(const tt_network *network, uint32_t root, uint32_t *last_edge) {
    return run_locked((call){network, root, last_edge}, true, path_tree);
}

static igraph_error_t line(call *c) {
    igraph_matrix_t laplacian, fiedler;
    IGRAPH_CHECK(igraph_matrix_init(&laplacian, 0, 0));
    IGRAPH_FINALLY(igraph_matrix_destroy, &laplacian);
    IGRAPH_CHECK(igraph_matrix_init(&fiedler, 0, 0));
    IGRAPH_FINALLY(igraph_matrix_destroy, &fiedler);
    IGRAPH_CHECK(igraph_get_laplacian(&c->graph, &laplacian, IGRAPH_ALL, IGRAPH_LAPLACIAN_UNNORMALIZED, &c->weights));
    IGRAPH_CHECK(igraph_lapack_dsyevr(&laplacian, IGRAPH_LAPACK_DSYEV_SELECT, 0, 0, 0, 2, 2, 0, NULL, &fiedler, NULL));
#if IGRAPH_VERSION_MAJOR >= 1
    IGRAPH_CHECK(igraph_vector_sort_ind(&fiedler.data, &c->numbers, IGRAPH_ASCENDING));
#else
    IGRAPH_CHECK(igraph_vector_qsort_ind(&fiedler.data, &c->numbers, IGRAPH_ASCENDING));
#endif
    igraph_matrix_destroy(&fiedler);
    igraph_matrix_destroy(&laplacian);
    IGRAPH_FINALLY_CLEAN(2);
    return IGRAPH_SUCCESS;
}

tt_status tt_network_line(const tt_network *network, uint32_t *order) {
    return run_locked((call){network, 0, order}, false, line);
}

static igraph_error_t greatest_flow(call *c) {
    igraph_real_t flow = 0;
    IGRAPH_CHECK(igraph_maxflow_value(&c->graph, &flow, c->root, c->target, NULL, NULL));
    *c->result = (uint32_t)flow;
    return IGRAPH_SUCCESS;
}

tt_status tt_network_flow(const tt_network *network, uint32_t from, uint32_t to, uint32_t *flow) {
    return run_locked((call){network, from, flow, to}, true, greatest_flow);
}
