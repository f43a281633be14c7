/* An output's bytes as they lie on the device. */
#ifndef TT_HAL_PAGES_H
#define TT_HAL_PAGES_H

#include "hal/backend.h"

/* As tt_runner_visit_pages, for an output that exists and has been written. */
tt_status tt_visit_pages(const tt_load *load, size_t output, tt_page_visitor visit, void *context);

#endif
