#include "hal/touches.h"

tt_status tt_touches_add(tt_touches *touches, tt_arena *arena, const tt_touch *touch) {
    tt_touch_run *run = touches->last;
    tt_touch *last = run ? &run->items[run->count - 1] : NULL;
    if (last && last->actor == touch->actor && last->epoch == touch->epoch && last->writes == touch->writes) {
        tt_bits_join(&last->nodes, &touch->nodes);
    } else {
        if (!run || run->count == TT_TOUCHES_IN_RUN) {
            TT_NEW(arena, run, 1);
            *(touches->last ? &touches->last->next : &touches->first) = run;
            touches->last = run;
        }
        run->items[run->count++] = *touch;
    }
    tt_bits_join(&run->nodes[true], &touch->nodes);
    if (touch->writes)
        tt_bits_join(&run->nodes[false], &touch->nodes);
    return TT_OK;
}
