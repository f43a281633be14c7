/* A program file is a header and then the program's fields, little-endian and without padding. The functions named
 * code_* list those fields once, and write or read them as the coder says. */
#include "hal/program_file.h"

#include <string.h>
#include <xxhash.h>

#include "base/file.h"
#include "hal/cabling.h"
#include "hal/verify.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "commands are stored as they lie in a core's memory");

/* Goes up with any change to the fields below, or to the stored forms in kernels/. */
enum { FORMAT_VERSION = 1 };

static const char magic[8] = {'\x89', 'T', 'T', 'G', 'R', 'A', 'P', 'H'};

typedef struct header {
    char magic[sizeof magic];
    uint32_t version;
    uint32_t bytes;    /* of what follows, */
    uint64_t checksum; /* and its XXH3 */
} header;

/* A file as it is written. Long fields are not copied, but stay where they are in the program. */
typedef struct draft {
    tt_arena arena;
    header head;
    TT_VECTOR(tt_bytes) parts;
    tt_text short_fields; /* since the last part */
    size_t size;          /* of the parts */
} draft;

typedef struct coder {
    draft *out; /* NULL when reading. When writing, no field is changed. */
    const char *next;
    size_t left;
    tt_arena *arena;
} coder;

static tt_status damaged(const char *what) {
    return tt_error(TT_INVALID, "the program is damaged: %s", what);
}

static tt_status check_left(const coder *io, size_t count, size_t size) {
    return count > io->left / size ? damaged("a part of it runs past the end of the file") : TT_OK;
}

static tt_status add_part(draft *d, const void *bytes, size_t size) {
    TT_PUSH(&d->arena, d->parts, (tt_bytes){bytes, size});
    d->size += size;
    return TT_OK;
}

static tt_status end_short_fields(draft *d) {
    const size_t size = d->short_fields.size;
    const void *kept = d->short_fields.failed ? NULL : tt_arena_copy(&d->arena, d->short_fields.data, size);
    d->short_fields.size = 0;
    return kept ? add_part(d, kept, size) : tt_no_memory();
}

static tt_status code_bytes(coder *io, void *bytes, size_t size) {
    enum { LONG = 16 << 10 }; /* worth a write of its own */
    _Static_assert(sizeof(tt_router_setup) < LONG, "no field that passes through the stack is long");
    if (io->out && size >= LONG) {
        TT_TRY(end_short_fields(io->out));
        return add_part(io->out, bytes, size);
    }
    if (io->out) {
        tt_text_append(&io->out->short_fields, bytes, size);
    } else if (size) {
        TT_TRY(check_left(io, size, 1));
        memcpy(bytes, io->next, size);
        io->next += size;
        io->left -= size;
    }
    return TT_OK;
}

/* For a field in which any bits are a value, and which has no padding. */
#define CODE(field) TT_TRY(code_bytes(io, &(field), sizeof(field)))

/* For an enumeration, a truth value or a size, as 32 bits. */
#define CODE_BELOW(field, limit, what)                                                                                 \
    do {                                                                                                               \
        uint32_t number = (uint32_t)(field);                                                                           \
        CODE(number);                                                                                                  \
        if (number >= (limit))                                                                                         \
            return damaged(what " is out of range");                                                                   \
        if (!io->out)                                                                                                  \
            (field) = number;                                                                                          \
    } while (0)

/* The length of a vector, and room for it. An item is stored in at least a quarter of its size in memory, which
 * bounds what a file can make us allocate. */
#define CODE_COUNT(vector)                                                                                             \
    do {                                                                                                               \
        CODE_BELOW((vector).count, TT_MOST_PROGRAM_BYTES, "a count");                                                  \
        if (!io->out) {                                                                                                \
            TT_TRY(check_left(io, (vector).count, sizeof(__typeof__(*(vector).items)) / 4));                           \
            TT_NEW(io->arena, (vector).items, (vector).count);                                                         \
            (vector).capacity = (vector).count;                                                                        \
        }                                                                                                              \
    } while (0)

#define CODE_EACH(vector, code_item)                                                                                   \
    do {                                                                                                               \
        CODE_COUNT(vector);                                                                                            \
        for (size_t i = 0; i < (vector).count; i++)                                                                    \
            TT_TRY(code_item(io, &(vector).items[i]));                                                                 \
    } while (0)

static tt_status code_string(coder *io, const char **string) {
    size_t length = io->out && *string ? strlen(*string) : 0;
    CODE_BELOW(length, TT_MOST_PROGRAM_BYTES, "a string's length");
    char *letters = (char *)*string;
    if (!io->out) {
        TT_TRY(check_left(io, length, 1));
        TT_NEW(io->arena, letters, length + 1);
        *string = letters;
    }
    return code_bytes(io, letters, length);
}

static tt_status code_optional_string(coder *io, const char **string) {
    const bool reads = !io->out;
    TT_TRY(code_string(io, string));
    if (reads && !**string)
        *string = NULL;
    return TT_OK;
}

static tt_status code_words(coder *io, tt_words *words) {
    CODE_COUNT(*words);
    return code_bytes(io, words->items, words->count * sizeof *words->items);
}

static tt_status code_chip(coder *io, const tt_arch *arch, tt_chip *chip) {
    CODE(chip->harvested_workers);
    CODE(chip->harvested_dram);
    CODE(chip->harvested_ethernet);
    if (io->out)
        return TT_OK;
    return tt_chip_make(arch, chip->harvested_workers, chip->harvested_dram, chip->harvested_ethernet, chip);
}

/* A link is stored once, at the end with the lower chip id. */
static tt_status code_link(coder *io, tt_machine *machine, uint32_t chip, uint32_t channel) {
    tt_link link = machine->chips[chip].links[channel];
    uint8_t starts_here = link.up && link.chip > chip;
    CODE(starts_here);
    if (!starts_here)
        return TT_OK;
    CODE(link.chip);
    CODE(link.channel);
    return io->out ? TT_OK : tt_machine_connect(machine, chip, channel, link.chip, link.channel);
}

static tt_status code_machine(coder *io, tt_machine *machine) {
    tt_arch_id arch = io->out ? machine->arch->id : TT_WORMHOLE;
    TT_TRY(code_string(io, &machine->name));
    CODE_BELOW(arch, TT_ARCHS, "the architecture");
    CODE(machine->mesh_rows);
    CODE(machine->mesh_columns);
    CODE_BELOW(machine->chip_count, TT_MOST_CHIPS + 1, "the number of chips");
    uint64_t meshed = (uint64_t)machine->mesh_rows * machine->mesh_columns;
    if (!meshed || meshed > machine->chip_count)
        return damaged("the mesh does not fit the machine");
    if (!io->out) {
        machine->arch = tt_arch_of(arch);
        TT_NEW(io->arena, machine->chips, machine->chip_count);
    }
    for (uint32_t chip = 0; chip < machine->chip_count; chip++)
        TT_TRY(code_chip(io, machine->arch, &machine->chips[chip]));
    for (uint32_t chip = 0; chip < machine->chip_count; chip++)
        for (uint32_t channel = 0; channel < TT_ETHERNET_CHANNELS; channel++)
            TT_TRY(code_link(io, machine, chip, channel));
    return TT_OK;
}

static tt_status code_pass(coder *io, tt_pass *pass) {
    TT_TRY(code_string(io, &pass->name));
    TT_TRY(code_string(io, &pass->work));
    CODE_BELOW(pass->kind, TT_PASS_KINDS, "a kind of pass");
    TT_TRY(code_string(io, &pass->tensor));
    TT_TRY(code_optional_string(io, &pass->added));
    CODE_EACH(pass->nodes, code_string);
    CODE(pass->result);
    CODE_COUNT(pass->sources);
    return code_bytes(io, pass->sources.items, pass->sources.count * sizeof *pass->sources.items);
}

static tt_status code_buffer(coder *io, tt_buffer *buffer) {
    TT_TRY(code_string(io, &buffer->name));
    TT_TRY(code_string(io, &buffer->layout));
    CODE(buffer->chips);
    CODE(buffer->nodes);
    CODE(buffer->address);
    CODE(buffer->bytes);
    return TT_OK;
}

static tt_status code_tensor(coder *io, tt_tensor_info *info) {
    _Static_assert(sizeof info->count == sizeof(uint64_t), "a count of elements is stored in 64 bits");
    TT_TRY(code_string(io, &info->name));
    CODE_BELOW(info->dtype, TT_DTYPES, "a dtype");
    CODE_BELOW(info->rank, TT_MAX_RANK + 1, "a rank");
    TT_TRY(code_bytes(io, info->shape, info->rank * sizeof *info->shape));
    CODE(info->count);
    CODE(info->tolerance);
    return code_optional_string(io, &info->file);
}

static tt_status code_port(coder *io, tt_port *port) {
    CODE(port->tensor);
    CODE(port->chip);
    CODE(port->buffer);
    TT_TRY(code_words(io, &port->moves));
    TT_TRY(code_words(io, &port->page_moves));
    CODE(port->page_count);
    CODE(port->page_bytes);
    CODE_BELOW(port->sharded, 2, "a truth value");
    return TT_OK;
}

static tt_status code_lane(coder *io, tt_lane_program *lane) {
    CODE(lane->chip);
    CODE(lane->node);
    CODE(lane->lane);
    CODE(lane->outlet);
    return code_words(io, &lane->commands);
}

static tt_status code_router(coder *io, tt_router_program *router) {
    CODE(router->chip);
    CODE(router->channel);
    tt_router_setup fixed = io->out ? *router->setup : (tt_router_setup){0};
    CODE(fixed);
    if (!io->out) {
        TT_TRY(check_left(io, fixed.route_count, sizeof *fixed.table));
        router->setup = tt_arena_alloc(io->arena, 1, tt_router_setup_bytes(&fixed));
        if (!router->setup)
            return tt_no_memory();
        *router->setup = fixed;
    }
    return code_bytes(io, router->setup->table, fixed.route_count * sizeof *fixed.table);
}

static tt_status code_program(coder *io, tt_program *program) {
    TT_TRY(code_machine(io, &program->machine));
    TT_TRY(code_string(io, &program->source));
    CODE(program->l1_base);
    CODE(program->max_payload);
    CODE_EACH(program->notes, code_string);
    CODE_EACH(program->passes, code_pass);
    CODE_EACH(program->buffers, code_buffer);
    CODE_EACH(program->input_tensors, code_tensor);
    CODE_EACH(program->output_tensors, code_tensor);
    CODE_EACH(program->inputs, code_port);
    CODE_EACH(program->outputs, code_port);
    CODE_EACH(program->lanes, code_lane);
    CODE_EACH(program->routers, code_router);
    return TT_OK;
}

static tt_status find_checksum(const tt_bytes *parts, size_t count, uint64_t *checksum) {
    XXH3_state_t *state = XXH3_createState();
    if (!state)
        return tt_no_memory();
    XXH3_64bits_reset(state);
    for (size_t i = 0; i < count; i++)
        XXH3_64bits_update(state, parts[i].data, parts[i].size);
    *checksum = XXH3_64bits_digest(state);
    XXH3_freeState(state);
    return TT_OK;
}

static tt_status make_draft(const tt_program *program, draft *d) {
    TT_TRY(add_part(d, &d->head, sizeof d->head));
    TT_TRY(code_program(&(coder){.out = d}, (tt_program *)program));
    TT_TRY(end_short_fields(d));
    if (d->size > TT_MOST_PROGRAM_BYTES)
        return tt_error(TT_INVALID, "the program takes %s, and a file holds at most %s", tt_bytes_label(d->size).text,
                        tt_bytes_label(TT_MOST_PROGRAM_BYTES).text);
    d->head = (header){.version = FORMAT_VERSION, .bytes = (uint32_t)(d->size - sizeof d->head)};
    memcpy(d->head.magic, magic, sizeof magic);
    return find_checksum(d->parts.items + 1, d->parts.count - 1, &d->head.checksum);
}

static void free_draft(draft *d) {
    tt_text_free(&d->short_fields);
    tt_arena_release(&d->arena);
}

tt_status tt_program_encode(const tt_program *program, tt_text *file) {
    draft d = {0};
    tt_status status = make_draft(program, &d);
    for (size_t i = 0; !status && i < d.parts.count; i++)
        tt_text_append(file, d.parts.items[i].data, d.parts.items[i].size);
    free_draft(&d);
    return !status && file->failed ? tt_no_memory() : status;
}

tt_status tt_program_save(const tt_program *program, const char *path) {
    draft d = {0};
    tt_status status = tt_status_wrap(make_draft(program, &d), "%s", path);
    if (!status)
        status = tt_file_replace(path, d.parts.items, d.parts.count);
    free_draft(&d);
    return status;
}

bool tt_is_program_file(const void *bytes, size_t size) {
    return size >= sizeof magic && !memcmp(bytes, magic, sizeof magic);
}

/* What was compiled had room. */
static tt_status verify_read(const tt_program *program) {
    tt_status status = tt_verify(program);
    if (tt_status_code(status) != TT_NO_ROOM)
        return status;
    tt_status damage = damaged(tt_status_message(status));
    tt_status_free(status);
    return damage;
}

static tt_status read_program(const void *bytes, size_t size, tt_program *program) {
    if (!tt_is_program_file(bytes, size))
        return tt_error(TT_INVALID, "not a program file: expected what 'tt-graph compile' writes");
    coder *io = &(coder){.next = bytes, .left = size, .arena = &program->arena};
    header head;
    CODE(head);
    if (head.version != FORMAT_VERSION)
        return tt_error(TT_INVALID, "found version %u of the program format, expected %d; compile the graph again",
                        head.version, FORMAT_VERSION);
    if (head.bytes != io->left)
        return damaged(tt_label_of("found %zu bytes, expected %zu", size, sizeof head + head.bytes).text);
    if (head.checksum != XXH3_64bits(io->next, io->left))
        return damaged("its checksum does not match");
    TT_TRY(code_program(io, program));
    return io->left ? damaged("there are bytes after its end") : verify_read(program);
}

tt_status tt_program_parse(const void *bytes, size_t size, const char *origin, tt_program **program) {
    tt_program *read = NULL;
    TT_TRY(tt_program_create(&read));
    tt_status status = read_program(bytes, size, read);
    if (status)
        tt_program_free(read);
    else
        *program = read;
    return tt_status_wrap(status, "%s", origin);
}

tt_status tt_program_load(const char *path, tt_program **program) {
    tt_file file;
    TT_TRY(tt_file_open(path, TT_MOST_PROGRAM_BYTES, &file));
    tt_status status = tt_program_parse(file.data, file.size, path, program);
    tt_file_close(&file);
    return status;
}
