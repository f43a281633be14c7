/* When each job runs: on each chip, on each lane, and on the critical path. */
#include "frontends/report/report.h"

enum { MOST_SPANS = 250000 }; /* past which the lanes' own are left out, so that the page stays small */

typedef struct run {
    uint64_t begin, end;
    tt_bits cores;
} run;

typedef struct runs {
    run *of_job; /* on one chip */
    tt_ids jobs; /* that have one there */
} runs;

static tt_status add_lane(tt_report *r, size_t lane, runs *found) {
    TT_EACH (span, r->estimate->timing.cores[lane].spans) {
        if (span->pass == TT_NONE)
            continue;
        const uint32_t job = r->jobs.of_pass[span->pass];
        run *it = &found->of_job[job];
        if (tt_bits_next(&it->cores, 0) == TT_BITS) {
            TT_PUSH(&r->arena, found->jobs, job);
            it->begin = span->begin;
        }
        it->begin = tt_min(it->begin, span->begin);
        it->end = tt_max(it->end, span->end);
        tt_bits_add(&it->cores, r->program->lanes.items[lane].node);
    }
    return TT_OK;
}

static tt_status write_runs(tt_report *r) {
    const tt_program *program = r->program;
    runs found = {0};
    TT_NEW(&r->arena, found.of_job, r->jobs.list.count);
    tt_report_key(r, "runs");
    tt_report_open(r);
    for (size_t lane = 0; lane < program->lanes.count; lane++) {
        const uint32_t chip = program->lanes.items[lane].chip;
        TT_TRY(add_lane(r, lane, &found));
        if (lane + 1 < program->lanes.count && program->lanes.items[lane + 1].chip == chip)
            continue;
        TT_EACH (job, found.jobs) {
            run *it = &found.of_job[*job];
            TT_REPORT_NUMBERS(r, *job, chip, it->begin, it->end - it->begin);
            tt_report_set(r, &it->cores);
            *it = (run){0};
        }
        found.jobs.count = 0;
    }
    tt_report_close(r);
    return TT_OK;
}

static void write_spans(tt_report *r, const tt_spans *spans) {
    tt_report_open(r);
    TT_EACH (span, *spans)
        if (span->pass != TT_NONE)
            TT_REPORT_NUMBERS(r, r->jobs.of_pass[span->pass], span->begin, span->end - span->begin);
    tt_report_close(r);
}

static void write_lanes(tt_report *r) {
    const tt_core_timing *cores = r->estimate->timing.cores;
    size_t spans = 0;
    for (size_t i = 0; i < r->program->lanes.count; i++)
        TT_EACH (span, cores[i].spans)
            spans += span->pass != TT_NONE;
    tt_report_key(r, "lanes");
    tt_report_open(r);
    TT_EACH (lane, r->program->lanes) {
        TT_REPORT_NUMBERS(r, lane->chip, lane->node, lane->lane, cores->busy, cores->tensix, cores->end);
        write_spans(r, spans <= MOST_SPANS ? &cores->spans : &(tt_spans){0});
        cores++;
    }
    tt_report_close(r);
}

tt_status tt_report_time(tt_report *r) {
    write_lanes(r);
    tt_report_key(r, "critical");
    write_spans(r, &r->estimate->timing.critical);
    return write_runs(r);
}
