/* What the libFuzzer targets share. A target finds a fault by crashing, leaking, hanging or calling abort(). */
#ifndef TT_TESTS_FUZZ_FUZZ_H
#define TT_TESTS_FUZZ_FUZZ_H

#include "frontends/host_array.h"

enum { FUZZ_MOST_ELEMENTS = 1 << 17 }; /* Larger tensors take a fuzzer's time, and reach no further. */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Whether the call succeeded. Frees the status, and aborts if it blames anything but the input. */
bool fuzz_accepted(tt_status status);

/* Aborts unless the call succeeded or was stopped. */
void fuzz_must(tt_status status);

/* Stops the long calls of the next second's work: a valid input may ask for any amount of it. */
void fuzz_limit_time(void);

/* The path of a file in memory, which holds these bytes until the next call. */
const char *fuzz_file(const uint8_t *data, size_t size);

/* Writes the graph and reads it back; infers it; and if it is small, compiles it and checks a run's values. */
void fuzz_graph(const tt_graph *graph);

/* The same for the text of a graph file, with one format's reader. */
void fuzz_graph_text(tt_status (*read)(const char *text, size_t size, tt_graph *graph), const uint8_t *data,
                     size_t size);

/* Tensors of each dtype, with the shape of the seeds' arrays. */
tt_tensor_info fuzz_tensor(tt_dtype dtype);

/* Reads every element, and frees the array. */
void fuzz_use_array(tt_host_array *host);

#endif
