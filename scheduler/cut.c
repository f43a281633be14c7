/* Recursive bisection. Each starts from the best place to cut a line of the chips, and then trades chips. */
#include "scheduler/cut.h"

#include <math.h>

#include "hal/routes.h"
#include "hal/work.h"
#include "scheduler/network.h"

static const double tolerance = 1.03; /* work up to this many times a fair share counts as fair */

typedef struct cutter {
    const tt_program *program;
    tt_cut *cut;
    tt_arena arena;
    double work[TT_MOST_CHIPS];
    double (*bytes)[TT_MOST_CHIPS]; /* between two chips, both ways */
} cutter;

/* ---- Weights ---- */

static void add_traffic(cutter *c, uint32_t chip, const tt_outlet *outlet, tt_sent traffic) {
    const tt_arrival at = tt_outlet_arrival(c->program, chip, outlet);
    const tt_router_setup *setup = at.router->setup;
    const uint32_t far = at.router->chip;
    c->bytes[chip][far] += traffic.bytes;
    c->bytes[far][chip] += traffic.bytes;
    c->work[chip] += traffic.bytes;
    c->work[far] += traffic.bytes;
    for (uint32_t i = 0; i < setup->outlet_count; i++)
        if (setup->table[traffic.route][at.channel] >> i & 1)
            add_traffic(c, far, &setup->outlets[i], traffic);
}

static void weigh(cutter *c) {
    TT_EACH (port, c->program->inputs)
        c->work[port->chip] += tt_commands_work(port->moves);
    TT_EACH (lane, c->program->lanes) {
        c->work[lane->chip] += tt_commands_work(lane->commands);
        TT_EACH_COMMAND (command, lane->commands) {
            const tt_sent traffic = tt_command_traffic(command);
            if (traffic.bytes > 0)
                add_traffic(c, lane->chip, &lane->outlet, traffic);
        }
    }
}

/* ---- One bisection ---- */

typedef struct group {
    uint32_t chips[TT_MOST_CHIPS], count;
    uint32_t first_rank, ranks;
} group;

/* Side 1 of a group gets half of its ranks, rounded down. */
typedef struct score {
    double work[2], crossing;
    uint32_t count[2];
} score;

typedef struct halves {
    score score;
    bool side[TT_MOST_CHIPS];   /* by chip */
    double gain[TT_MOST_CHIPS]; /* the bytes that would no longer cross if it changed sides */
} halves;

static uint32_t ranks_of(const group *g, bool side) {
    return (g->ranks + !side) / 2;
}

static double unfairness(const group *g, const score *s) {
    if (s->count[0] < ranks_of(g, 0) || s->count[1] < ranks_of(g, 1))
        return INFINITY;
    const double most = fmax(s->work[0] / ranks_of(g, 0), s->work[1] / ranks_of(g, 1));
    return fmax(most * g->ranks / (s->work[0] + s->work[1]), tolerance);
}

static bool is_better(const group *g, const score *s, const score *than) {
    const double own = unfairness(g, s), other = unfairness(g, than);
    return own != other ? own < other : s->crossing < than->crossing;
}

static score moved(const cutter *c, const halves *h, score s, uint32_t chip) {
    const bool side = h->side[chip];
    s.work[side] -= c->work[chip];
    s.work[!side] += c->work[chip];
    s.count[side]--;
    s.count[!side]++;
    s.crossing -= h->gain[chip];
    return s;
}

static void move(const cutter *c, const group *g, halves *h, uint32_t chip) {
    h->score = moved(c, h, h->score, chip);
    h->side[chip] = !h->side[chip];
    h->gain[chip] = -h->gain[chip];
    for (const uint32_t *other = g->chips; other < g->chips + g->count; other++)
        h->gain[*other] += (h->side[*other] == h->side[chip] ? -2 : 2) * c->bytes[chip][*other];
}

static halves cut_line(const cutter *c, const group *g, const uint32_t *line) {
    halves h = {.score.count = {g->count}};
    for (const uint32_t *chip = g->chips; chip < g->chips + g->count; chip++) {
        h.score.work[0] += c->work[*chip];
        for (uint32_t i = 0; i < g->count; i++)
            h.gain[*chip] -= c->bytes[*chip][g->chips[i]];
    }
    halves best = h;
    for (uint32_t i = g->count; --i;) {
        move(c, g, &h, g->chips[line[i]]);
        if (is_better(g, &h.score, &best.score))
            best = h;
    }
    return best;
}

/* Makes the best move of one chip, or trade of two. False if none helps. */
static bool improve(const cutter *c, const group *g, halves *h) {
    score best = h->score;
    uint32_t first = TT_NONE, second = TT_NONE;
    for (const uint32_t *a = g->chips; a < g->chips + g->count; a++) {
        const score alone = moved(c, h, h->score, *a);
        for (const uint32_t *b = a; b < g->chips + g->count; b++) {
            if (b != a && h->side[*a] == h->side[*b])
                continue;
            score s = b == a ? alone : moved(c, h, alone, *b);
            s.crossing += 2 * c->bytes[*a][*b];
            if (is_better(g, &s, &best)) {
                best = s;
                first = *a;
                second = *b;
            }
        }
    }
    if (first != TT_NONE)
        move(c, g, h, first);
    if (second != first)
        move(c, g, h, second);
    return first != TT_NONE;
}

static halves bisect_line(const cutter *c, const group *g, const uint32_t *line) {
    halves h = cut_line(c, g, line);
    for (uint32_t trades = 0; trades < g->count && improve(c, g, &h);)
        trades++;
    return h;
}

static tt_status find_line(cutter *c, const group *g, uint32_t *line) {
    tt_network network = {g->count};
    for (uint32_t a = 0; a < g->count; a++)
        for (uint32_t b = 0; b < a; b++)
            if (c->bytes[g->chips[a]][g->chips[b]] > 0)
                TT_PUSH(&c->arena, network.edges, (tt_edge){a, b, c->bytes[g->chips[a]][g->chips[b]]});
    return tt_network_line(&network, line);
}

/* A torus has several spectral lines that are equally good, and a mixture of them cuts it askew. So the order of the
 * chips' ids is tried too. */
static tt_status share_out(cutter *c, const group *g) {
    uint32_t line[TT_MOST_CHIPS];
    for (uint32_t i = 0; i < g->count; i++) {
        c->cut->ranks[g->chips[i]] = (uint8_t)g->first_rank;
        line[i] = i;
    }
    if (g->ranks < 2)
        return TT_OK;
    const halves by_id = bisect_line(c, g, line);
    TT_TRY(find_line(c, g, line));
    const halves spectral = bisect_line(c, g, line);
    const halves *best = is_better(g, &spectral.score, &by_id.score) ? &spectral : &by_id;
    for (int side = 0; side < 2; side++) {
        group half = {.first_rank = g->first_rank + side * ranks_of(g, 0), .ranks = ranks_of(g, side)};
        for (uint32_t i = 0; i < g->count; i++)
            if (best->side[g->chips[i]] == side)
                half.chips[half.count++] = g->chips[i];
        TT_TRY(share_out(c, &half));
    }
    return TT_OK;
}

static tt_status cut_chips(cutter *c, uint32_t rank_count) {
    TT_NEW(&c->arena, c->bytes, c->program->machine.chip_count);
    weigh(c);
    group all = {0};
    for (uint32_t chip = 0; chip < c->program->machine.chip_count; chip++)
        if (c->work[chip] > 0)
            all.chips[all.count++] = chip;
    all.ranks = (uint32_t)tt_min(rank_count, all.count);
    return share_out(c, &all);
}

tt_status tt_cut_program(const tt_program *program, uint32_t rank_count, tt_cut *cut) {
    *cut = (tt_cut){0};
    cutter c = {program, cut};
    tt_status status = cut_chips(&c, rank_count);
    tt_arena_release(&c.arena);
    return status;
}
