#include "hal/jobs.h"

#include "kernels/math.h"

tt_status tt_intern_text(tt_map *map, tt_arena *arena, tt_text *key, uint32_t *value) {
    tt_status status = key->failed ? tt_no_memory() : tt_map_intern(map, arena, key->data, key->size, value);
    tt_text_free(key);
    return status;
}

tt_status tt_jobs_find(const tt_program *program, tt_arena *arena, tt_jobs *jobs) {
    tt_map seen = {0};
    *jobs = (tt_jobs){0};
    TT_NEW(arena, jobs->of_pass, program->passes.count);
    TT_EACH (pass, program->passes) {
        uint32_t index = (uint32_t)jobs->list.count;
        tt_text key = {0};
        tt_text_print(&key, "%s%c%s%c%s", pass->name, 0, pass->work, 0, pass->added ? pass->added : "");
        TT_TRY(tt_intern_text(&seen, arena, &key, &index));
        if (index == jobs->list.count)
            TT_PUSH(arena, jobs->list, (tt_job){pass});
        const tt_bits *chips = &program->buffers.items[pass->result].chips;
        tt_bits_join(&jobs->list.items[index].chips, chips);
        jobs->list.items[index].copies += tt_bits_count(chips);
        jobs->of_pass[pass - program->passes.items] = index;
    }
    return TT_OK;
}

uint32_t tt_command_pass(const tt_command *command) {
    if (command->opcode == TT_COMPUTE)
        return ((const tt_compute *)command)->pass;
    return command->opcode == TT_MOVE ? ((const tt_move *)command)->pass : TT_NONE;
}
