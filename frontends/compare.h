/* How far a result is from the right one. */
#ifndef TT_FRONTENDS_COMPARE_H
#define TT_FRONTENDS_COMPARE_H

#include "tt_graph.h"

typedef struct tt_comparison {
    size_t wrong, close; /* of the elements that differ: those that may not, and those that may */
    size_t first;        /* the first wrong one, */
    double got, want;    /* and its two values */
    double largest_error;
    double correlation; /* Pearson's, over the finite values */
} tt_comparison;

/* The arrays are of one type and size. Elements must have the same bits, or both be NaN. With a `tolerance`, the RMS
 * error may instead be that share of the values' RMS, and each value's error ten times that share of it and its own
 * size. */
tt_comparison tt_compare_arrays(const tt_array *got, const tt_array *want, double tolerance);

#endif
