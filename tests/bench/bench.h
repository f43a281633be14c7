/* What the benchmark's sections share. A section is a file with one function, and a line in main.c. */
#ifndef TT_TESTS_BENCH_H
#define TT_TESTS_BENCH_H

#include "tt_graph.h"

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)

void bench_fabric(void);
void bench_links(void);
void bench_matmul(void);
void bench_memory(void);
void bench_moves(void);
void bench_ranks(void);
void bench_placement(void);
void bench_planning(void);
void bench_timing(void);
void bench_ttsim(void);

/* Ends the benchmark with the message of a failure. */
void bench_check(tt_status status);

/* From malloc, as a caller's would be, on huge pages where NumPy would ask for them, and filled with finite floats. */
void *bench_array(size_t bytes);

/* Compiles a graph in JSON, and frees the text. */
tt_program *bench_compile(char *json);

/* For its inputs and then its outputs. Block floats travel as float32. */
tt_array *bench_arrays(const tt_program *program);
void bench_free_arrays(const tt_program *program, tt_array *arrays);

/* The shortest time of each phase, over enough runs for `bytes`. */
tt_seconds bench_program(const tt_program *program, uint32_t threads, size_t bytes);

/* The same for any job. */
double bench_best(void (*job)(void *context), void *context, size_t bytes);

/* The most that the process has resident during a job, or without one if that is NULL. */
size_t bench_peak_memory(void (*job)(void *context), void *context);

/* ---- Peers: their best times, in seconds ---- */

double bench_memcpy(size_t bytes, uint32_t threads);

/* oneDNN's reorder of a bfloat16 matrix, into tiles or out of them. 0 if the benchmark was built without oneDNN. */
double bench_reorder(size_t rows, size_t columns, bool tilize, uint32_t threads);

/* Likewise its float32 GEMM. In choosing how often to run, this many products count as a byte. */
enum { BENCH_PRODUCTS_PER_BYTE = 32 };
double bench_gemm(size_t rows, size_t depth, size_t columns, uint32_t threads);

#endif
