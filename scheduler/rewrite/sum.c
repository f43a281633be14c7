/* Sums over chips as moves and adds. The order of the adds is fixed by the program. Each adds in float32, and a partial
 * sum that goes on to another chip is rounded to bfloat16 at the least. The vertices of all groups are added step by
 * step, so that the transfers of a step follow each other and become one wave. */
#include <string.h>

#include "graph/mesh.h"
#include "scheduler/fabric.h"
#include "scheduler/rewrite/sum_plan.h"

enum { SIDES = 2, MOST_PARTS = 2 };

typedef struct summer {
    tt_deriver *d;
    const uint32_t *chips;
    uint32_t pieces;
    tt_sum_plan plan;
    const tt_sum_stage *stage;
    tt_vertex *values[TT_MOST_CHIPS];                      /* by piece; NULL where its range is empty */
    tt_vertex *sums[TT_MOST_CHIPS];                        /* likewise, after the stage */
    tt_vertex *partials[TT_MOST_CHIPS][MOST_PARTS][SIDES]; /* by the owner's place in the order */
    tt_vertex *begun[TT_MOST_CHIPS][MOST_PARTS];           /* likewise: its own part with the first to arrive */
    tt_cores adders;
} summer;

static tt_vertex *converted(tt_deriver *d, tt_vertex *vertex, tt_dtype dtype) {
    tt_type type = vertex->tensor.type;
    type.dtype = dtype;
    return tt_derive_copy(d, vertex, &type);
}

/* Of the piece at one place in the order, what the owner at another is to get. */
static tt_vertex *share_of(summer *s, uint32_t place, uint32_t owner) {
    const tt_range range = s->stage->ranges[s->stage->order[owner]];
    tt_vertex *value = s->values[s->stage->order[place]];
    return range.count ? tt_derive_slice(s->d, value, s->plan.dim, range.start, range.count) : NULL;
}

static void move_to(summer *s, uint32_t place) {
    s->d->chip = s->chips[s->stage->order[place]];
}

/* ---- Straight to the owners ---- */

/* In pairs, so that the passes of a long sum need not wait for each other. */
static tt_vertex *add_all(tt_deriver *d, tt_vertex *const *terms, uint32_t count) {
    if (count == 1)
        return terms[0];
    tt_vertex *first = add_all(d, terms, count / 2);
    return tt_derive_add(d, first, add_all(d, terms + count / 2, count - count / 2), TT_FLOAT32);
}

/* Maths is done where its most widely spread operand lies, but a range of that may lie on few of its cores. A copy
 * leaves the adds free to spread, and is made while the links carry the other shares. */
static tt_vertex *own_share(summer *s, uint32_t owner) {
    tt_vertex *share = share_of(s, owner, owner);
    const uint32_t piece = s->stage->order[owner];
    if (!share || s->stage->members < 3 ||
        s->stage->ranges[piece].count == s->values[piece]->tensor.type.shape[s->plan.dim])
        return share;
    return tt_derive_kept(s->d, share, "its own share", NULL);
}

static tt_status sum_at_owners(summer *s) {
    const uint32_t members = s->stage->members;
    tt_vertex **terms = NULL;
    TT_NEW(&s->d->plan->round_arena, terms, (size_t)s->pieces * members);
    for (uint32_t owner = 0; owner < s->pieces; owner++) {
        move_to(s, owner);
        terms[owner * members + owner % members] = own_share(s, owner);
    }
    for (uint32_t owner = 0; owner < s->pieces; owner++) {
        move_to(s, owner);
        for (uint32_t i = 0, place = owner - owner % members; i < members; i++, place++) {
            tt_vertex *term = place == owner ? NULL : share_of(s, place, owner);
            if (term)
                terms[owner * members + i] = tt_derive_kept(s->d, term, "another chip's share", NULL);
        }
    }
    for (uint32_t owner = 0; owner < s->pieces; owner++) {
        tt_vertex *const *own = terms + (size_t)owner * members;
        move_to(s, owner);
        s->sums[s->stage->order[owner]] = *own ? add_all(s->d, own, members) : NULL;
    }
    return TT_OK;
}

/* ---- Along a chain, toward each owner from both sides ---- */

/* How many members a sum comes by. In an even ring, the two parts take the farthest one from different sides. */
static uint32_t reach(const tt_sum_stage *stage, uint32_t owner, uint32_t part, uint32_t side) {
    const uint32_t before = stage->chain == TT_CLOSED_CHAIN ? (stage->members - part) / 2 : owner % stage->members;
    return side ? stage->members - 1 - before : before;
}

static uint32_t place_at(const tt_sum_stage *stage, uint32_t owner, uint32_t side, uint32_t distance) {
    const uint32_t members = stage->members;
    return owner - owner % members + (owner + (side ? distance : members - distance)) % members;
}

static tt_vertex *part_of(summer *s, uint32_t place, uint32_t owner, uint32_t part) {
    tt_vertex *share = share_of(s, place, owner);
    if (!share)
        return NULL;
    const uint32_t dim = tt_cut_dim(&share->tensor.type, s->stage->parts);
    const tt_range range = tt_cut_range(&share->tensor.type, dim, part, s->stage->parts);
    return range.count ? tt_derive_slice(s->d, share, dim, range.start, range.count) : NULL;
}

static void pass_on(summer *s, uint32_t owner, uint32_t part, uint32_t side, uint32_t distance) {
    tt_vertex **partial = &s->partials[owner][part][side];
    const uint32_t place = place_at(s->stage, owner, side, distance);
    move_to(s, place);
    if (!*partial)
        *partial = part_of(s, place, owner, part);
    move_to(s, place_at(s->stage, owner, side, distance - 1));
    if (*partial)
        *partial = tt_derive_kept(s->d, *partial, "another chip's share", NULL);
}

static tt_vertex *kept_by_adders(summer *s, tt_vertex *sum) {
    sum = tt_derive_kept(s->d, sum, "a partial sum", NULL);
    if (!s->d->status && !s->d->origin->workers.count)
        sum->tensor.workers = s->adders;
    return sum;
}

/* To what has been passed on from `distance`. The owner adds one side early, which parts the last two waves; its
 * input is still needed for the other, and so does not give them its memory. That sum stays, and is not rounded. */
static void add_on_the_way(summer *s, uint32_t owner, uint32_t part, uint32_t side, uint32_t distance) {
    const uint32_t place = place_at(s->stage, owner, side, distance - 1);
    tt_vertex **partial = &s->partials[owner][part][side];
    if (!*partial || (place == owner && side))
        return;
    move_to(s, place);
    *partial =
        tt_derive_add(s->d, *partial, part_of(s, place, owner, part), place == owner ? TT_FLOAT32 : s->plan.wire);
    if (!s->stage->fused)
        *partial = kept_by_adders(s, *partial);
    if (place == owner) {
        s->begun[owner][part] = *partial;
        *partial = NULL;
    }
}

/* On each side the parts take turns, and the one with the shorter way has the first: it needs no add yet, and so fills
 * the link while the other is being added. */
static void each_sum(summer *s, uint32_t turn, uint32_t distance,
                     void (*act)(summer *s, uint32_t owner, uint32_t part, uint32_t side, uint32_t distance)) {
    for (uint32_t owner = 0; owner < s->pieces; owner++) {
        for (uint32_t side = 0; side < SIDES; side++) {
            const uint32_t part = (turn + !side) % s->stage->parts;
            if (distance <= reach(s->stage, owner, part, side))
                act(s, owner, part, side, distance);
        }
    }
}

static tt_vertex *finish_chain(summer *s, uint32_t owner) {
    tt_vertex *parts[MOST_PARTS], *share = NULL;
    uint32_t count = 0;
    move_to(s, owner);
    if (!(share = share_of(s, owner, owner)))
        return NULL;
    for (uint32_t part = 0; part < s->stage->parts; part++) {
        tt_vertex *sum = s->begun[owner][part] ? s->begun[owner][part] : part_of(s, owner, owner, part);
        for (uint32_t side = 0; side < SIDES; side++)
            if (s->partials[owner][part][side])
                sum = tt_derive_add(s->d, s->partials[owner][part][side], sum, TT_FLOAT32);
        if (sum)
            parts[count++] = sum;
    }
    return tt_derive_concat(s->d, parts, count, tt_cut_dim(&share->tensor.type, s->stage->parts));
}

/* The adds between two turns keep those from becoming one wave, which would wait for both. */
static void sum_along_chains(summer *s) {
    memset(s->partials, 0, sizeof s->partials);
    memset(s->begun, 0, sizeof s->begun);
    for (uint32_t distance = s->stage->members - 1; distance; distance--) {
        for (uint32_t turn = 0; turn < s->stage->parts; turn++) {
            each_sum(s, turn, distance, pass_on);
            if (distance > 1 || turn + 1 < s->stage->parts)
                each_sum(s, turn, distance, add_on_the_way);
        }
    }
    for (uint32_t owner = 0; owner < s->pieces; owner++)
        s->sums[s->stage->order[owner]] = finish_chain(s, owner);
}

/* ---- Stages ---- */

/* A gateway that added would leave its link idle meanwhile. */
static tt_status find_adders(summer *s) {
    tt_plan *plan = s->d->plan;
    tt_core *cores = NULL;
    const uint32_t count = plan->rows > TT_GATEWAY_ROWS ? (plan->rows - TT_GATEWAY_ROWS) * plan->columns : 0;
    TT_NEW(&plan->arena, cores, count + 1);
    for (uint32_t i = 0; i < count; i++)
        cores[i] = tt_plan_worker(plan, i);
    s->adders = (tt_cores){cores, count};
    return TT_OK;
}

static void keep_sums(summer *s, tt_dtype dtype, const char *role) {
    for (uint32_t piece = 0; piece < s->pieces; piece++) {
        s->d->chip = s->chips[piece];
        s->values[piece] =
            s->sums[piece] ? tt_derive_kept(s->d, converted(s->d, s->sums[piece], dtype), role, NULL) : NULL;
    }
}

static tt_vertex *gather(summer *s, uint32_t piece) {
    const tt_group group = tt_group_of(s->d->origin, piece);
    tt_vertex *ranges[TT_MOST_CHIPS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < group.count; i++)
        if (s->values[group.first + i * group.stride])
            ranges[count++] = s->values[group.first + i * group.stride];
    return tt_derive_concat(s->d, ranges, count, s->plan.dim);
}

static tt_status sum(summer *s, tt_vertex *const *inputs, tt_vertex **results) {
    tt_deriver *d = s->d;
    TT_TRY(find_adders(s));
    tt_plan_sum(d, s->chips, &s->plan);
    for (uint32_t piece = 0; piece < s->pieces; piece++) {
        const bool reblocks = s->plan.ragged && tt_is_block_float(inputs[piece]->tensor.type.dtype);
        d->chip = s->chips[piece];
        s->values[piece] = reblocks ? converted(d, inputs[piece], TT_BFLOAT16) : inputs[piece];
    }
    for (s->stage = s->plan.stages; s->stage < s->plan.stages + s->plan.stage_count; s->stage++) {
        if (s->stage > s->plan.stages)
            keep_sums(s, s->plan.wire, "a partial sum");
        if (s->stage->chain)
            sum_along_chains(s);
        else
            TT_TRY(sum_at_owners(s));
    }
    if (s->plan.gathers)
        keep_sums(s, d->origin->type.dtype, "one chip's range");
    for (uint32_t piece = 0; piece < s->pieces; piece++) {
        d->chip = s->chips[piece];
        results[piece] = tt_derive_result(d, s->plan.gathers ? gather(s, piece) : s->sums[piece]);
    }
    return TT_OK;
}

void tt_rewrite_sum(tt_deriver *d, const uint32_t *chips, tt_vertex *const *inputs, tt_vertex **results) {
    summer s = {d, chips, tt_piece_count(d->origin->mesh)};
    tt_status status = sum(&s, inputs, results);
    if (d->status)
        tt_status_free(status);
    else
        d->status = status;
}
