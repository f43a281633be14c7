/* The routines, over whichever layer came before. */
#ifndef TT_KERNELS_HOST_SIMD_ALL_H
#define TT_KERNELS_HOST_SIMD_ALL_H

#include "kernels/host/simd/products.h"
#include "kernels/host/simd/runs.h"
#include "kernels/host/simd/tiles.h"
#include "kernels/host/simd/transpose.h"

#define ROUTINES(name, combs, weave)                                                                                   \
    {                                                                                                                  \
        name, copy_bytes, move_runs, transpose, choose_tile_routine, combs, weave, evaluate, gather, multiply, expand, \
            PAIR                                                                                                       \
    }

#endif
