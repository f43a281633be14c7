/* NumPy's .npy: a magic string, a version, the header's length, a Python dictionary as text, and the elements. */
#include <string.h>

#include "base/arithmetic.h"
#include "frontends/host_array.h"
#include "kernels/formats.h"

static const char magic[] = "\x93NUMPY";
enum { MAGIC_BYTES = sizeof magic - 1, LENGTH_AT = MAGIC_BYTES + 2, DATA_ALIGNMENT = 64 };

typedef struct scanner {
    const char *next, *end;
} scanner;

/* Takes `word` if that comes next, after any spaces. */
static bool take(scanner *in, const char *word) {
    while (in->next < in->end && (*in->next == ' ' || *in->next == '\n' || *in->next == '\t'))
        in->next++;
    size_t length = strlen(word);
    bool found = (size_t)(in->end - in->next) >= length && !memcmp(in->next, word, length);
    in->next += found ? length : 0;
    return found;
}

static bool take_string(scanner *in, tt_label *string) {
    if (!take(in, "'") && !take(in, "\""))
        return false;
    const char *close = memchr(in->next, in->next[-1], (size_t)(in->end - in->next));
    if (!close)
        return false;
    *string = tt_label_of("%.*s", (int)tt_min((uint64_t)(close - in->next), 32), in->next);
    in->next = close + 1;
    return true;
}

static bool take_size(scanner *in, uint64_t *size) {
    take(in, "");
    const char *first = in->next;
    for (*size = 0; in->next < in->end && *in->next >= '0' && *in->next <= '9' && in->next - first < 19; in->next++)
        *size = *size * 10 + (uint64_t)(*in->next - '0');
    bool found = in->next > first;
    take(in, "L"); /* from Python 2 */
    return found;
}

static bool take_shape(scanner *in, tt_stored_array *stored) {
    if (!take(in, "("))
        return false;
    for (stored->rank = 0; !take(in, ")");) {
        if (stored->rank == TT_MOST_STORED_RANK || !take_size(in, &stored->shape[stored->rank++]))
            return false;
        if (!take(in, ","))
            return take(in, ")");
    }
    return true;
}

static tt_status type_error(const char *found) {
    return tt_error(TT_INVALID, "found elements of type '%s', expected floats of 16, 32 or 64 bits, integers or bool",
                    found);
}

static tt_status read_type(const char *descr, tt_dtype tensor, tt_stored_array *stored) {
    static const char *const types[] = {"f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1", "V2"};
    const char *type = descr + (*descr && strchr("<>|=", *descr));
    /* NumPy has no bfloat16 of its own, and saves that of the ml_dtypes package as two bytes of no type. */
    size_t known = TT_COUNT(types) - (tensor != TT_BFLOAT16);
    for (size_t i = 0; i < known; i++)
        if (!strcmp(type, types[i])) {
            stored->kind = *type == 'V' ? 'B' : *type;
            stored->element_bytes = (uint32_t)(type[1] - '0');
            stored->big_endian = *descr == '>';
            return TT_OK;
        }
    return type_error(descr);
}

static tt_status read_dictionary(scanner *in, tt_dtype tensor, tt_stored_array *stored) {
    tt_label key, descr = {""};
    bool good = take(in, "{"), has_shape = false, has_order = false;
    while (good && take_string(in, &key)) {
        good = take(in, ":");
        if (!strcmp(key.text, "descr")) {
            if (take(in, "["))
                return type_error("record");
            good &= take_string(in, &descr);
        } else if (!strcmp(key.text, "fortran_order")) {
            stored->column_major = take(in, "True");
            good &= has_order = stored->column_major || take(in, "False");
        } else {
            good &= has_shape = !strcmp(key.text, "shape") && take_shape(in, stored);
        }
        take(in, ",");
    }
    if (!good || !take(in, "}") || !has_shape || !has_order)
        return tt_error(TT_INVALID, "the header is damaged: expected the keys 'descr', 'fortran_order' and 'shape'");
    return read_type(descr.text, tensor, stored);
}

static tt_status read_header(const tt_file *file, tt_dtype tensor, tt_stored_array *stored) {
    if (file->size >= 2 && !memcmp(file->data, "PK", 2))
        return tt_error(TT_INVALID, "found a zip archive (.npz or .pt), expected one array as numpy.save writes it");
    if (file->size < LENGTH_AT + sizeof(uint32_t) || memcmp(file->data, magic, MAGIC_BYTES) != 0)
        return tt_error(TT_INVALID, "not a .npy file: expected one array as numpy.save writes it");
    unsigned version = (uint8_t)file->data[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return tt_error(TT_INVALID, "found version %u of the .npy format, expected 1, 2 or 3", version);
    uint32_t length = 0;
    size_t length_bytes = version == 1 ? 2 : 4, start = LENGTH_AT + length_bytes;
    memcpy(&length, file->data + LENGTH_AT, length_bytes);
    if (length > file->size - start)
        return tt_error(TT_INVALID, "the header is cut short: found %zu bytes, expected %u", file->size - start,
                        length);
    stored->offset = start + length;
    stored->bytes = file->size - stored->offset;
    return read_dictionary(&(scanner){file->data + start, file->data + stored->offset}, tensor, stored);
}

tt_status tt_npy_load(const char *path, const tt_tensor_info *tensor, const tt_parts *parts, tt_host_array *host) {
    tt_file file;
    TT_TRY(tt_file_open(path, TT_MOST_DATA_BYTES, &file));
    tt_stored_array stored = {0};
    tt_status status = read_header(&file, tensor->dtype, &stored);
    if (!status)
        status = tt_host_array_take(&file, &stored, tensor, parts, host);
    tt_file_close(&file);
    return tt_status_wrap(status, "%s", path);
}

tt_status tt_npy_save(const char *path, const tt_tensor_info *tensor, const tt_array *array) {
    static const char *const types[] = {
        [TT_FLOAT32] = "<f4", [TT_INT32] = "<i4", [TT_UINT32] = "<u4", [TT_UINT16] = "<u2", [TT_UINT8] = "|u1"};
    tt_text header = {0};
    tt_text_print(&header, "{'descr': '%s', 'fortran_order': False, 'shape': (", types[array->dtype]);
    for (uint32_t i = 0; i < tensor->rank; i++)
        tt_text_print(&header, "%s%u", i ? ", " : "", tensor->shape[i]);
    tt_text_print(&header, "%s), }", tensor->rank == 1 ? "," : "");
    size_t used = LENGTH_AT + sizeof(uint16_t) + header.size + 1;
    tt_text_print(&header, "%*s\n", (int)(tt_round_up(used, DATA_ALIGNMENT) - used), "");
    const uint8_t version_and_length[] = {1, 0, (uint8_t)header.size, (uint8_t)(header.size >> 8)};
    const tt_bytes parts[] = {{magic, MAGIC_BYTES},
                              {version_and_length, sizeof version_and_length},
                              {header.data, header.size},
                              {array->data, array->count * tt_element_bytes(array->dtype)}};
    tt_status status = header.failed ? tt_no_memory() : tt_file_replace(path, parts, TT_COUNT(parts));
    tt_text_free(&header);
    return status;
}
