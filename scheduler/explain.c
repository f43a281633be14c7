#include "scheduler/explain.h"

#include <string.h>

/* Conversions that the graph does not spell out: of an input's layout, and between chips without a send. */
static const char *added_conversions(const tt_vertex *leader) {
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
    if (tt_bits_count(&sources) > 1 && !sent && !leader->derived)
        return layout ? "a change of layout and a transfer between chips" : "a transfer between chips";
    return layout ? "a change of layout" : NULL;
}

/* The nodes of the leader and its twins, each once: a mesh tensor has a vertex for each piece. */
static tt_status find_nodes(const tt_vertex *leader, tt_arena *scratch, tt_vertices *nodes) {
    tt_map seen = {0};
    for (const tt_vertex *twin = leader; twin; twin = twin->round.next_twin) {
        TT_EACH (fused, twin->round.fused) {
            const char *name = (*fused)->tensor.name;
            uint32_t index = (uint32_t)nodes->count;
            TT_TRY(tt_map_intern(&seen, scratch, name, strlen(name), &index));
            if (index == nodes->count)
                TT_PUSH(scratch, *nodes, *fused);
        }
    }
    return TT_OK;
}

static void print_work(const tt_vertex *leader, tt_pass_kind kind, const tt_vertices *nodes, tt_text *text) {
    enum { MOST_NAMED = 8 };
    if (kind == TT_PASS_STEP)
        tt_text_print(text, "step of %s '%s': %s%s", leader->tensor.item->op_name, leader->tensor.name, leader->role,
                      nodes->count ? ", doing " : "");
    for (size_t i = 0; i < nodes->count; i++) {
        const tt_tensor *tensor = &nodes->items[i]->tensor;
        if (i + 1 < MOST_NAMED || i + 1 == nodes->count)
            tt_text_print(text, "%s%s '%s'", i ? " + " : "", tensor->item->op_name, tensor->name);
        else if (i + 1 == MOST_NAMED)
            tt_text_print(text, " + %zu more", nodes->count - MOST_NAMED);
    }
    if (kind == TT_PASS_ADDED)
        tt_text_print(text, "%s%s", nodes->count ? " + " : "", leader->added);
}

static tt_status keep(tt_program *program, const char *string, const char **kept) {
    *kept = tt_arena_string(&program->arena, string);
    return *kept ? TT_OK : tt_no_memory();
}

static tt_status add_pass(tt_program *program, const tt_vertex *leader, tt_arena *scratch) {
    const uint32_t result = leader->round.storage.buffer;
    tt_pass pass = {.name = program->buffers.items[result].name,
                    .kind = leader->added     ? TT_PASS_ADDED
                            : leader->derived ? TT_PASS_STEP
                                              : TT_PASS_RESULT,
                    .added = leader->added ? leader->added : added_conversions(leader),
                    .result = result};
    TT_TRY(keep(program, leader->tensor.name, &pass.tensor));
    tt_vertices nodes = {0};
    TT_TRY(find_nodes(leader, scratch, &nodes));
    TT_EACH (node, nodes) {
        const char *name = NULL;
        TT_TRY(keep(program, (*node)->tensor.name, &name));
        TT_PUSH(&program->arena, pass.nodes, name);
    }
    TT_EACH (source, leader->round.sources)
        TT_PUSH(&program->arena, pass.sources, tt_storage_of(*source)->buffer);
    tt_text text = {0};
    print_work(leader, pass.kind, &nodes, &text);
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
    const char *note = NULL;
    TT_TRY(keep(program, tt_label_of("%s: %zu", what, count).text, &note));
    TT_PUSH(&program->arena, program->notes, note);
    return TT_OK;
}

static tt_status explain(const tt_plan *plan, tt_program *program, tt_arena *scratch) {
    tt_map spilled = {0}; /* by name, so that the pieces of a mesh tensor count once */
    TT_EACH (leader, plan->leaders) {
        const tt_storage *storage = &(*leader)->round.storage;
        const char *name = program->buffers.items[storage->buffer].name;
        if (!(*leader)->tensor.memory.has_buffer_type && storage->config.buffer_type == TT_DRAM)
            TT_TRY(tt_map_intern(&spilled, scratch, name, strlen(name), &(uint32_t){0}));
        if ((*leader)->tensor.op)
            TT_TRY(add_pass(program, *leader, scratch));
    }
    TT_TRY(note_count(program, plan->dead, "nodes dropped, as no output needs them"));
    TT_TRY(note_count(program, plan->merged, "nodes merged with an equal one"));
    TT_TRY(note_count(program, spilled.count, "tensors put in DRAM, as L1 has no room for them"));
    return note_ignored_keys(plan->model->graph, program);
}

tt_status tt_plan_explain(const tt_plan *plan, tt_program *program) {
    tt_arena scratch = {0};
    tt_status status = explain(plan, program, &scratch);
    tt_arena_release(&scratch);
    return status;
}
