/* The report's data: one JSON object, which page/data.js unpacks. Its lists have rows without keys, and a string or a
 * set is a number in the list "shared", where each stands once. TT_NONE is -1, and times are cycles. */
#ifndef TT_FRONTENDS_REPORT_REPORT_H
#define TT_FRONTENDS_REPORT_REPORT_H

#include "frontends/estimate.h"
#include "graph/model.h"
#include "hal/jobs.h"

/* After a failure, which is kept in `status`, the functions that return none do no harm. */
typedef struct tt_report {
    const tt_estimate *estimate;
    const tt_program *program;
    tt_arena arena;
    tt_graph *graph;
    tt_model model;
    tt_jobs jobs;
    uint32_t *writers; /* the job that writes each buffer; TT_NONE for an input */
    tt_text data, shared;
    tt_map known; /* what is in `shared` */
    tt_status status;
} tt_report;

/* Each of these adds a value to `data`, after a comma where one is due. No '<' is ever written. */
void tt_report_number(tt_report *r, uint64_t number);
void tt_report_index(tt_report *r, uint32_t index);
void tt_report_string(tt_report *r, const char *string);
void tt_report_set(tt_report *r, const tt_bits *set);
void tt_report_key(tt_report *r, const char *key);
void tt_report_open(tt_report *r);
void tt_report_close(tt_report *r);

#define TT_REPORT_NUMBERS(r, ...)                                                                                      \
    tt_report_numbers(r, (const uint64_t[]){__VA_ARGS__}, TT_COUNT(((const uint64_t[]){__VA_ARGS__})))
void tt_report_numbers(tt_report *r, const uint64_t *numbers, size_t count);

/* The members of the object. */
tt_status tt_report_graph(tt_report *r);   /* tensors, jobs, buffers */
tt_status tt_report_machine(tt_report *r); /* mesh, chips, routers, routes */
tt_status tt_report_time(tt_report *r);    /* runs, lanes, critical */

#endif
