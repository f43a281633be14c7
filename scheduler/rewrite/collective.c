/* Collectives as moves. Equal results on several chips become one multicast later on. */
#include "graph/mesh.h"
#include "scheduler/rewrite/rewrite.h"

static tt_vertex *own_part(tt_deriver *d, tt_vertex *whole, tt_group group) {
    const uint32_t dim = d->origin->arguments.split_dim, size = d->origin->type.shape[dim];
    return d->origin->op->collective->splits ? tt_derive_slice(d, whole, dim, group.own * size, size) : whole;
}

void tt_rewrite_collective(tt_deriver *d, const uint32_t *chips, tt_vertex *const *inputs, tt_vertex **results) {
    const tt_collective *collective = d->origin->op->collective;
    const tt_arguments *arguments = &d->origin->arguments;
    if (collective->sums) {
        tt_rewrite_sum(d, chips, inputs, results);
        return;
    }
    for (uint32_t piece = 0; piece < tt_piece_count(d->origin->mesh); piece++) {
        const tt_group group = tt_group_of(d->origin, piece);
        tt_vertex *members[TT_MOST_CHIPS], *last = NULL;
        for (uint32_t i = 0; i < group.count; i++)
            members[i] = inputs[group.first + i * group.stride];
        d->chip = chips[piece];
        if (collective->passes)
            last = inputs[piece == arguments->start[1] ? arguments->start[0] : piece];
        else
            last = own_part(d, tt_derive_concat(d, members, group.count, arguments->dim), group);
        results[piece] = tt_derive_result(d, last);
    }
}
