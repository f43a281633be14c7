/* What the verifier lets through must be safe to describe, to time and to run. */
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "hal/program_file.h"
#include "kernels/formats.h"
#include "tests/fuzz/fuzz.h"

enum { LENGTH_AT = 12, CHECKSUM_AT = 16, HEADER_BYTES = 24, MOST_DEVICE_BYTES = 64 << 20 };

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

/* Bytes that are put in or taken out shift all later fields, so most changes are made in place. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    enum { WINDOW = 4 };
    if (seed % 16 == 0 || size < WINDOW)
        return LLVMFuzzerMutate(data, size, most);
    LLVMFuzzerMutate(data + seed / 16 % (size - WINDOW + 1), WINDOW, WINDOW);
    return size;
}

static void mend_header(uint8_t *file, size_t size) {
    const uint32_t length = (uint32_t)(size - HEADER_BYTES);
    const uint64_t checksum = XXH3_64bits(file + HEADER_BYTES, length);
    memcpy(file + LENGTH_AT, &length, sizeof length);
    memcpy(file + CHECKSUM_AT, &checksum, sizeof checksum);
}

static bool is_small(const tt_program *program) {
    uint64_t elements = 0, bytes = 0;
    TT_EACH (info, program->input_tensors)
        elements += info->count;
    TT_EACH (info, program->output_tensors)
        elements += info->count;
    TT_EACH (buffer, program->buffers)
        bytes += (uint64_t)buffer->bytes * tt_bits_count(&buffer->nodes) * tt_bits_count(&buffer->chips);
    return elements <= FUZZ_MOST_ELEMENTS && bytes <= MOST_DEVICE_BYTES;
}

/* The narrower type for floats leaves the least room for a stray move. */
static tt_array *make_arrays(tt_arena *arena, const tt_tensor_info *infos, size_t count) {
    tt_array *arrays = tt_arena_alloc(arena, count, sizeof *arrays);
    for (size_t i = 0; i < count; i++) {
        const tt_dtype dtype = tt_is_float(infos[i].dtype) ? TT_BFLOAT16 : infos[i].dtype;
        arrays[i] = (tt_array){tt_arena_alloc(arena, infos[i].count, tt_element_bytes(dtype)), infos[i].count, dtype};
    }
    return arrays;
}

static tt_status skip_pages(void *context, int x, int y, const void *bytes, size_t size) {
    (void)context, (void)x, (void)y, (void)bytes, (void)size;
    return TT_OK;
}

static void run(const tt_program *program) {
    tt_runner *runner = NULL;
    if (!fuzz_accepted(tt_runner_open(program, &(tt_run_options){.threads = 1}, &runner)))
        return;
    tt_arena arena = {0};
    const tt_array *inputs = make_arrays(&arena, program->input_tensors.items, program->input_tensors.count);
    const tt_array *outputs = make_arrays(&arena, program->output_tensors.items, program->output_tensors.count);
    bool ran = true;
    for (int run = 0; run < 2 && ran; run++) /* The second is woven. */
        ran = fuzz_accepted(tt_runner_run(runner, inputs, outputs, NULL));
    if (ran)
        for (size_t i = 0; i < program->output_tensors.count; i++)
            fuzz_must(tt_runner_visit_pages(runner, i, skip_pages, NULL));
    tt_runner_close(runner);
    tt_arena_release(&arena);
}

static void use(const tt_program *program) {
    char *text = NULL;
    fuzz_must(tt_program_describe(program, TT_DISASSEMBLY, &text));
    free(text);
    if (!is_small(program))
        return;
    run(program);
    tt_estimate *estimate = NULL;
    fuzz_accepted(tt_program_estimate(program, NULL, &estimate));
    tt_estimate_free(estimate);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *file = memcpy(malloc(size + !size), data, size);
    if (size >= HEADER_BYTES)
        mend_header(file, size);
    tt_program *program = NULL;
    fuzz_limit_time();
    if (fuzz_accepted(tt_program_parse(file, size, "input", &program)))
        use(program);
    tt_program_free(program);
    free(file);
    return 0;
}
