/* tt-graph: describe a dataflow graph, compile it once, run it many times.
 *
 * No function prints, aborts or keeps a pointer to its arguments, unless it says so. On failure, results are left
 * unset and a graph is left as it was. Distinct objects may be used from distinct threads, and an object that is
 * only passed as const from several at once. Every *_free and *_close accepts NULL. */
#ifndef TT_GRAPH_H
#define TT_GRAPH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "tt_dtype.h"

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default) /* The libraries export what is declared here, and nothing else. */

#define TT_MAX_RANK 8

/* ---- Errors ---- */

/* NULL is success. Anything else belongs to the caller, who frees it. */
typedef struct tt_failure *tt_status;
#define TT_OK ((tt_status)NULL)

typedef enum tt_code {
    TT_SUCCESS,
    TT_INVALID,     /* a bad graph, argument, data file or program */
    TT_NO_ROOM,     /* the graph does not fit the machine */
    TT_IO,          /* a file could not be read or written */
    TT_UNAVAILABLE, /* the back end is not installed, or cannot run this machine */
    TT_RUN_FAILED,  /* the run stuck, or the device reported a fault */
    TT_NO_MEMORY,   /* on the host */
    TT_INTERNAL,    /* a defect in tt-graph */
    TT_STOPPED      /* by a watcher */
} tt_code;

tt_code tt_status_code(tt_status status);
const char *tt_status_message(tt_status status); /* Lives as long as the status. */
void tt_status_free(tt_status status);

/* A failure for a page visitor or a device port to return. TT_SUCCESS gives TT_OK. */
tt_status tt_status_create(tt_code code, const char *message);

/* ---- Progress ---- */

/* While a thread is in a long call, its watcher is called on that thread, at most 20 times a second. `stage` is a word
 * such as "running", and `done` is from 0 to 1, or negative if it is not known. Returning false makes the long call
 * fail with TT_STOPPED; a runner can then run again. */
typedef struct tt_watcher {
    bool (*call)(void *context, const char *stage, double done);
    void *context;
} tt_watcher;

/* Keeps `watcher` as the calling thread's, and returns the one before. All zero is none. */
tt_watcher tt_watch(tt_watcher watcher);

/* ---- Graphs ---- */

typedef struct tt_graph tt_graph;

/* Something that has keys: an input, a node, an output or the graph's own settings. It belongs to its graph. */
typedef struct tt_item tt_item;

tt_status tt_graph_create(tt_graph **graph);
void tt_graph_free(tt_graph *graph);

/* Items may be added in any order: names are looked up when the graph is compiled. `item` may be NULL. */
tt_item *tt_graph_settings(tt_graph *graph);
tt_status tt_graph_add_input(tt_graph *graph, const char *name, tt_item **item);
tt_status tt_graph_add_node(tt_graph *graph, const char *name, const char *op, const char *const *inputs,
                            size_t input_count, tt_item **item);
tt_status tt_graph_add_output(tt_graph *graph, const char *name, tt_item **item);

#define TT_NULL INT64_MIN /* in the list "mesh_mapper.dims" or "mesh_composer.dims": what a file spells as null */

/* Keys and values are those of graph files. A nested key is dotted ("memory_config.shard_spec.grid"), a list of lists
 * is given flat, and a truth value is the number 0 or 1. Setting a key again replaces its value. */
tt_status tt_set_text(tt_item *item, const char *key, const char *value);
tt_status tt_set_number(tt_item *item, const char *key, double value);
tt_status tt_set_list(tt_item *item, const char *key, const int64_t *values, size_t count);

/* JSON or XML, told apart by content. `origin` names the text in messages. */
tt_status tt_graph_parse(const char *text, size_t size, const char *origin, tt_graph **graph);
tt_status tt_graph_load(const char *path, tt_graph **graph);

/* The extension picks the format: .json, .xml or .dot. The file is replaced whole or not at all. */
tt_status tt_graph_save(const tt_graph *graph, const char *path);

/* ---- Programs ---- */

typedef struct tt_program tt_program;

/* All zero gives the defaults, as does a NULL pointer to it. */
typedef struct tt_compile_options {
    const char *machine; /* overrides the graph's */
    const char *backend; /* schedule for the links that this back end finds; default: the machine's own */
    bool no_fuse;        /* store each node's result whole before the next node starts */
    /* Parts to leave unused, with commas between them. */
    const char *disable_links; /* "0:8" is the link on channel 8 of chip 0, and "0-4" all between chips 0 and 4 */
    const char *disable_chips; /* such as "3,5" */
} tt_compile_options;

/* Schedules and verifies. The program does not refer to the graph. */
tt_status tt_compile(const tt_graph *graph, const tt_compile_options *options, tt_program **program);
tt_status tt_program_save(const tt_program *program, const char *path);
tt_status tt_program_load(const char *path, tt_program **program); /* Verifies what it reads. */
void tt_program_free(tt_program *program);

typedef struct tt_tensor_info {
    const char *name;
    tt_dtype dtype;
    uint32_t rank;
    uint32_t shape[TT_MAX_RANK];
    size_t count;     /* of elements */
    const char *file; /* an input's key of that name, with an absolute path; or NULL */
    double tolerance; /* the relative RMS error that sums and functions may leave in an output; 0 if it is exact */
} tt_tensor_info;

/* In the order in which they were added to the graph. NULL past the end; the result belongs to the program.
 * A mesh input has its whole shape. A mesh output has its pieces stacked on a new first axis, or as its mesh_composer
 * joins them. */
size_t tt_program_input_count(const tt_program *program);
size_t tt_program_output_count(const tt_program *program);
const tt_tensor_info *tt_program_input(const tt_program *program, size_t index);
const tt_tensor_info *tt_program_output(const tt_program *program, size_t index);

typedef enum tt_detail {
    TT_SUMMARY,    /* what was fused, added and ignored, and the memory in use */
    TT_DISASSEMBLY /* also placement, the memory map, routes and each core's commands */
} tt_detail;

/* The caller frees `text` with free(). */
tt_status tt_program_describe(const tt_program *program, tt_detail detail, char **text);

/* ---- Running ---- */

/* The caller's memory for one tensor: its logical shape, row-major and contiguous, aligned to its element.
 * `dtype` is the tensor's own, or for any float tensor TT_FLOAT32 or TT_BFLOAT16; values are converted on the way. */
typedef struct tt_array {
    void *data;
    size_t count; /* of elements */
    tt_dtype dtype;
    bool unchanged; /* an input has the values of the runner's last run, so it need not be uploaded if it is still there
                     */
} tt_array;

/* Reads an input's values from "PATH.npy" or "PATH.safetensors[:KEY]". The array is only to be read: if nothing needs
 * converting it is the file, mapped. tt_array_free is for no other arrays. */
tt_status tt_array_load(const char *file, const tt_tensor_info *input, tt_array **array);
void tt_array_free(tt_array *array);

/* A place in a core's or a DRAM controller's memory, by the translated coordinates of NoC 0. */
typedef struct tt_noc_address {
    uint32_t chip, x, y;
    uint32_t address;
} tt_noc_address;

/* A way to reach chips, such as cards through tt-umd. Its functions are called on the thread that opens or runs the
 * runner, and a failure is passed on. Reads and writes to one chip take effect in order. `wait` returns once all
 * writes have landed; a simulator then lets about `clocks` pass. */
typedef struct tt_device_port {
    const char *machine; /* the preset or cluster descriptor that describes the chips */
    void *context;       /* must outlive the runner */
    tt_status (*read)(void *context, tt_noc_address from, void *to, uint32_t size);
    tt_status (*write)(void *context, tt_noc_address to, const void *from, uint32_t size);
    tt_status (*wait)(void *context, uint32_t clocks);
} tt_device_port;

typedef struct tt_runner tt_runner;

/* All zero gives the defaults, as does a NULL pointer to it. */
typedef struct tt_run_options {
    const char *backend;        /* "emulator" (default) or "ttsim" */
    uint32_t threads;           /* default: one for each processor */
    bool shuffle;               /* the emulator delays and reorders whatever the hardware may, */
    uint64_t seed;              /* in a way that this decides */
    const char *numerics;       /* "ieee" (default), or "device": the emulator gives the chip's own bits, more slowly */
    const tt_device_port *port; /* in place of a back end */
} tt_run_options;

/* Wall time on the host. */
typedef struct tt_seconds {
    double upload, execute, download;
} tt_seconds;

/* Loads the program onto a back end. The program must outlive the runner. */
tt_status tt_runner_open(const tt_program *program, const tt_run_options *options, tt_runner **runner);
void tt_runner_close(tt_runner *runner);

/* One array for each input and output, in the program's order. Inputs are only read. With NULL for `outputs`,
 * nothing is downloaded. `seconds` may be NULL. */
tt_status tt_runner_run(tt_runner *runner, const tt_array *inputs, const tt_array *outputs, tt_seconds *seconds);

/* Is given an output's device bytes: once with x = y = -1 for all pages back to back, then, if the tensor is sharded,
 * once for each logical core (x, y) that holds some of it. The pieces of a mesh tensor follow each other in each
 * call. A failure ends the visit and is passed on. */
typedef tt_status (*tt_page_visitor)(void *context, int x, int y, const void *bytes, size_t size);
tt_status tt_runner_visit_pages(tt_runner *runner, size_t output, tt_page_visitor visit, void *context);

/* What the program's graph means, by the plain reference evaluator, which shares no code with the scheduler. */
tt_status tt_program_evaluate(const tt_program *program, const tt_array *inputs, const tt_array *outputs);

/* ---- Predicting device time ---- */

typedef struct tt_estimate tt_estimate;

/* All zero gives the defaults, as does a NULL pointer to it. Each file is replaced whole or not at all. */
typedef struct tt_estimate_options {
    const char *noc_trace; /* a file for the program's transfers, in the format that Tenstorrent's tt-npe reads */
    const char *timeline;  /* a file for each lane's work and waits, in a format that Perfetto opens */
} tt_estimate_options;

typedef struct tt_prediction {
    uint64_t cycles; /* from launch to the last result, without transfers to and from the host */
    double microseconds;
    uint64_t bound_cycles;  /* what the program's transfers need on any routes */
    const char *bottleneck; /* the busiest link, port or core */
} tt_prediction;

/* Runs the program on a model of the machine, without data. The program must outlive the estimate. */
tt_status tt_program_estimate(const tt_program *program, const tt_estimate_options *options, tt_estimate **estimate);
void tt_estimate_free(tt_estimate *estimate);

const tt_prediction *tt_estimate_prediction(const tt_estimate *estimate); /* It belongs to the estimate. */

/* The prediction, the bound, the busiest parts and the critical path. The caller frees `text` with free(). */
tt_status tt_estimate_describe(const tt_estimate *estimate, char **text);

/* Estimates, and writes one HTML page that needs no other file and no network: the prediction, the graph, routes,
 * cores, L1 and a timeline. The file is replaced whole or not at all. */
tt_status tt_program_report(const tt_program *program, const char *path);

typedef struct tt_replay {
    uint64_t cycles; /* predicted from the order of the events alone, with tracing on */
    double microseconds;
    uint64_t measured_cycles; /* by the trace's own timestamps; 0 if it has none */
    size_t transfers;
} tt_replay;

/* Of a NoC trace that tt-metal's profiler captured on one chip of `machine`; NULL means a Wormhole. */
tt_status tt_trace_replay(const char *path, const char *machine, tt_replay *replay);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
#endif
