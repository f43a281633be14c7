/* The two families of step: each picks the order that suits the caches, and leaves the bytes to the routines. */
#ifndef TT_KERNELS_HOST_KINDS_H
#define TT_KERNELS_HOST_KINDS_H

#include "kernels/host/points.h"

/* The job's spans are filled in here. */
void tt_host_runs(const tt_routines *routines, tt_run_job *job, const tt_step *step, const tt_host_place *from,
                  const tt_host_place *to);

void tt_host_tiles(const tt_routines *routines, const tt_step *step, tt_points *points, bool streaming);

#endif
