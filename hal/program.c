#include "hal/program.h"

#include <stdlib.h>

tt_status tt_program_create(tt_program **program) {
    tt_program *created = calloc(1, sizeof *created);
    if (!created)
        return tt_no_memory();
    *program = created;
    return TT_OK;
}

void tt_program_free(tt_program *program) {
    if (program)
        tt_arena_release(&program->arena);
    free(program);
}

size_t tt_program_input_count(const tt_program *program) {
    return program->input_tensors.count;
}

size_t tt_program_output_count(const tt_program *program) {
    return program->output_tensors.count;
}

const tt_tensor_info *tt_program_input(const tt_program *program, size_t index) {
    return index < program->input_tensors.count ? &program->input_tensors.items[index] : NULL;
}

const tt_tensor_info *tt_program_output(const tt_program *program, size_t index) {
    return index < program->output_tensors.count ? &program->output_tensors.items[index] : NULL;
}
