#include "scheduler/explain.h"

/* Conversions that the graph does not spell out: of an input's layout, and between chips without a send. */
static void mention_conversions(const tt_vertex *leader, tt_text *text) {
    bool layout = false, sent = false;
    tt_bits sources = {0};
    TT_EACH (fused, leader->round.fused) {
        const tt_tensor *tensor = &(*fused)->tensor;
        sent |= tensor->op->sends || tensor->item->op->collective;
        for (uint32_t i = 1; i < tensor->input_count && !tensor->op->maths; i++)
            layout |= !tt_same_tiles(&tensor->inputs[i]->type, &tensor->inputs[0]->type);
    }
    TT_EACH (source, leader->round.sources)
        tt_bits_add(&sources, (*source)->tensor.chip);
    tt_bits_join(&sources, &leader->round.chips);
    if (layout)
        tt_text_print(text, " (added: a change of layout)");
    if (tt_bits_count(&sources) > 1 && !sent && !leader->fetched && !leader->derived)
        tt_text_print(text, " (added: a transfer between chips)");
}

static tt_status add_pass(tt_program *program, const tt_vertex *leader) {
    enum { MOST_NAMED = 8 };
    const tt_vertices *fused = &leader->round.fused;
    tt_pass pass = {program->buffers.items[leader->round.storage.buffer].name, .nodes = (uint32_t)fused->count};
    tt_text text = {0};
    for (size_t i = 0; i < fused->count; i++) {
        const tt_tensor *tensor = &fused->items[i]->tensor;
        if (i + 1 < MOST_NAMED || i + 1 == fused->count)
            tt_text_print(&text, "%s%s '%s'", i ? " + " : "", tensor->item->op_name, tensor->name);
        else if (i + 1 == MOST_NAMED)
            tt_text_print(&text, " + %zu more", fused->count - MOST_NAMED);
    }
    if (leader->added)
        tt_text_print(&text, "%s%s", fused->count ? " + " : "", leader->added);
    else if (leader->derived)
        tt_text_print(&text, "%sa step of %s '%s'", fused->count ? " + " : "", leader->tensor.item->op_name,
                      leader->tensor.name);
    uint32_t twins = 0;
    for (const tt_vertex *twin = leader->round.next_twin; twin; twin = twin->round.next_twin)
        pass.nodes += ++twins && !twin->added;
    if (twins)
        tt_text_print(&text, ", on %u chips at once", twins + 1);
    mention_conversions(leader, &text);
    TT_TRY(tt_text_keep(&text, &program->arena, &pass.work));
    TT_PUSH(&program->arena, program->passes, pass);
    return TT_OK;
}

static tt_status note_ignored_keys(const tt_graph *graph, tt_program *program) {
    enum { MOST_KEYS = 32 };
    const tt_key *named[MOST_KEYS];
    size_t count = 0;
    tt_text text = {0};
    TT_EACH (node, graph->nodes) {
        TT_EACH (value, (*node)->values) {
            size_t at = 0;
            while (at < count && named[at] != value->key)
                at++;
            if (value->key->kind == TT_KEY_IGNORED && at == count && count < MOST_KEYS) {
                named[count++] = value->key;
                tt_text_print(&text, "%s%s",
                              at ? ", " : "ignored, as they only tune ttnn's kernels: ", value->key->name);
            }
        }
    }
    if (!text.size && !text.failed)
        return TT_OK;
    const char *note = NULL;
    TT_TRY(tt_text_keep(&text, &program->arena, &note));
    TT_PUSH(&program->arena, program->notes, note);
    return TT_OK;
}

static tt_status note_count(tt_program *program, size_t count, const char *what) {
    if (!count)
        return TT_OK;
    const char *note = tt_arena_string(&program->arena, tt_label_of("%s: %zu", what, count).text);
    if (!note)
        return tt_no_memory();
    TT_PUSH(&program->arena, program->notes, note);
    return TT_OK;
}

tt_status tt_plan_explain(const tt_plan *plan, tt_program *program) {
    size_t spilled = 0;
    TT_EACH (leader, plan->leaders) {
        spilled += !(*leader)->tensor.memory.has_buffer_type && (*leader)->round.storage.config.buffer_type == TT_DRAM;
        if ((*leader)->tensor.op)
            TT_TRY(add_pass(program, *leader));
    }
    TT_TRY(note_count(program, plan->dead, "nodes dropped, as no output needs them"));
    TT_TRY(note_count(program, plan->merged, "nodes merged with an equal one"));
    TT_TRY(note_count(program, spilled, "tensors put in DRAM, as L1 has no room for them"));
    return note_ignored_keys(plan->model->graph, program);
}
