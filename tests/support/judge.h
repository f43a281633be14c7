/* Running a program on random data, and holding its outputs against the reference evaluator's. */
#ifndef TT_TESTS_SUPPORT_JUDGE_H
#define TT_TESTS_SUPPORT_JUDGE_H

#include "tt_graph.h"

/* Fails, naming the first wrong value, unless every output is right. The program need not have been verified.
 * The emulator runs twice, on different data, as its later runs are woven. */
tt_status judge_program(const tt_program *program, const tt_run_options *options);

/* These assert that the graph is read and, for the second, that it compiles. Single quotes stand for double ones. */
tt_graph *graph_of(const char *json);
tt_program *program_of(const char *json, bool fuse);

/* Asserts that the program can be timed. */
uint64_t predicted_cycles(const tt_program *program);

#endif
