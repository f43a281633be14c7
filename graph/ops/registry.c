#include "base/suggest.h"
#include "graph/ops/ops.h"
#include "graph/spelling.h"

#define ADDRESS_OF(name) &tt_op_##name,

const tt_op *const tt_ops[] = {TT_OP_LIST(ADDRESS_OF) NULL};

static tt_status unknown_op(tt_arena *scratch, const char *name) {
    TT_VECTOR(const char *) names = {0};
    for (const tt_op *const *op = tt_ops; *op; op++)
        for (const char *const *known = (*op)->names; *known; known++)
            TT_PUSH(scratch, names, *known);
    return tt_unknown_word("op", tt_unqualified(name), names.items, names.count);
}

tt_status tt_op_find(const char *name, const tt_op **op, const char **spelling) {
    for (const tt_op *const *known = tt_ops; *known; known++) {
        const uint32_t index = tt_find_word(name, (*known)->names);
        if (index != TT_NONE) {
            *op = *known;
            *spelling = (*known)->names[index];
            return TT_OK;
        }
    }
    tt_arena scratch = {0};
    tt_status status = unknown_op(&scratch, name);
    tt_arena_release(&scratch);
    return status;
}
