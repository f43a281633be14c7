/* From a nest of elements, located in every stream of an expression, to tasks of tiles. */
#ifndef TT_SCHEDULER_MATHS_TILES_H
#define TT_SCHEDULER_MATHS_TILES_H

#include "scheduler/leaf.h"
#include "scheduler/maths/expression.h"
#include "scheduler/maths/task.h"

/* The first of the four coordinates that tt_layout_locate left for a stream. */
static inline uint32_t tt_stream_coordinate(uint32_t stream) {
    return stream == TT_MATH_RESULT ? TT_TO : TT_KEPT + 1 + 4 * stream;
}

/* `pattern` has the expression's math and the streams' vertices. Sets the region's obstacles if the nest is not whole
 * tiles, or rows that the unpacker and packer can take. */
tt_status tt_tasks_of_nest(tt_region *region, const tt_expression *expression, const tt_task *pattern,
                           const tt_nest *nest, tt_tasks *tasks);

#endif
