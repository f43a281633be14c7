/* From the elements of a data file to those of a tensor. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>

#include "base/arithmetic.h"
#include "frontends/host_array.h"
#include "kernels/formats.h"

enum { BLOCK = 1024 }; /* elements that are converted at a time */

#define KIND(kind, bytes) ((kind) << 8 | (bytes))

static uint32_t kind_of(const tt_stored_array *stored) {
    return KIND((uint32_t)stored->kind, stored->element_bytes);
}

static tt_status check_shape(const tt_stored_array *stored, const tt_tensor_info *tensor) {
    bool same = true;
    for (uint32_t i = 1; i <= tt_max(stored->rank, tensor->rank); i++)
        same &= (i <= stored->rank ? stored->shape[stored->rank - i] : 1) ==
                (i <= tensor->rank ? tensor->shape[tensor->rank - i] : 1);
    if (same)
        return TT_OK;
    tt_text text = {0};
    tt_text_print(&text, "found the shape [");
    for (uint32_t i = 0; i < stored->rank; i++)
        tt_text_print(&text, "%s%" PRIu64, i ? ", " : "", stored->shape[i]);
    tt_text_print(&text, "], expected %s", tt_info_shape_label(tensor).text);
    return tt_text_error(&text, TT_INVALID);
}

/* The type of array whose elements are the stored ones, bit for bit, if the tensor can take that as it is. */
static bool find_same_type(const tt_stored_array *stored, tt_dtype tensor, tt_dtype *type) {
    static const uint32_t kinds[] = {
        [TT_BFLOAT16] = KIND('B', 2), [TT_FLOAT32] = KIND('f', 4), [TT_INT32] = KIND('i', 4),
        [TT_UINT32] = KIND('u', 4),   [TT_UINT16] = KIND('u', 2),  [TT_UINT8] = KIND('u', 1)};
    *type = tt_is_float(tensor) && stored->kind == 'B' ? TT_BFLOAT16 : tt_file_dtype(tensor);
    return kinds[*type] == kind_of(stored);
}

/* Goes through the stored elements in row-major order. */
typedef struct cursor {
    const tt_stored_array *stored;
    const char *next;
    uint64_t index[TT_MOST_STORED_RANK], strides[TT_MOST_STORED_RANK];
} cursor;

static cursor start(const tt_stored_array *stored, const char *data, size_t first) {
    cursor at = {stored, data + (stored->column_major ? 0 : first * stored->element_bytes)};
    for (uint32_t i = 0; i < stored->rank; i++)
        at.strides[i] = i ? at.strides[i - 1] * stored->shape[i - 1] : stored->element_bytes;
    for (uint32_t axis = stored->rank; stored->column_major && axis--; first /= stored->shape[axis]) {
        at.index[axis] = first % stored->shape[axis];
        at.next += at.index[axis] * at.strides[axis];
    }
    return at;
}

static void advance_column_major(cursor *at) {
    for (uint32_t axis = at->stored->rank; axis--;) {
        if (++at->index[axis] < at->stored->shape[axis]) {
            at->next += at->strides[axis];
            return;
        }
        at->next -= (at->index[axis] - 1) * at->strides[axis];
        at->index[axis] = 0;
    }
}

/* The next `count` elements, in the host's byte order. */
static void gather(cursor *at, size_t count, void *elements) {
    size_t size = at->stored->element_bytes;
    if (at->stored->column_major) {
        for (size_t i = 0; i < count; i++, advance_column_major(at))
            memcpy((char *)elements + i * size, at->next, size);
    } else {
        memcpy(elements, at->next, count * size);
        at->next += count * size;
    }
    for (size_t i = 0; at->stored->big_endian && i < count; i++) {
        if (size == 2)
            ((uint16_t *)elements)[i] = __builtin_bswap16(((uint16_t *)elements)[i]);
        else if (size == 4)
            ((uint32_t *)elements)[i] = __builtin_bswap32(((uint32_t *)elements)[i]);
        else if (size == 8)
            ((uint64_t *)elements)[i] = __builtin_bswap64(((uint64_t *)elements)[i]);
    }
}

static float from_bits(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static float from_half(uint16_t half) {
    uint32_t sign = (half & 0x8000U) << 16, rest = (half & 0x7fffU) << 13;
    if ((half & 0x7c00) == 0x7c00)
        return from_bits(sign | 0x7f800000 | rest);
    return from_bits(sign | rest) * 0x1p112F; /* the difference of the two biases; right for subnormals too */
}

static void widen(uint32_t kind, const void *elements, size_t count, double *values) {
#define WIDEN(letter, type, convert)                                                                                   \
    case KIND(letter, sizeof(type)):                                                                                   \
        for (size_t i = 0; i < count; i++)                                                                             \
            values[i] = (double)convert(((const type *)elements)[i]);                                                  \
        break
#define FROM_BFLOAT16(bits) from_bits((uint32_t)(bits) << 16)
    switch (kind) {
        WIDEN('B', uint16_t, FROM_BFLOAT16);
        WIDEN('f', uint16_t, from_half);
        WIDEN('f', float, +);
        WIDEN('f', double, +);
        WIDEN('i', int8_t, +);
        WIDEN('i', int16_t, +);
        WIDEN('i', int32_t, +);
        WIDEN('i', int64_t, +);
        WIDEN('u', uint8_t, +);
        WIDEN('u', uint16_t, +);
        WIDEN('u', uint32_t, +);
        WIDEN('u', uint64_t, +);
    default: /* truth values */
        for (size_t i = 0; i < count; i++)
            values[i] = ((const uint8_t *)elements)[i] != 0;
    }
}

/* These two return how many values fit, up to the first that does not. */
static size_t narrow_to_float(const double *values, size_t count, bool may_round, float *to) {
    for (size_t i = 0; i < count; i++) {
        to[i] = (float)values[i];
        if (may_round ? fabsf(to[i]) > FLT_MAX && isfinite(values[i]) : to[i] != values[i])
            return i;
    }
    return count;
}

static double least_of(tt_dtype type) {
    return type == TT_INT32 ? INT32_MIN : 0;
}

static double most_of(tt_dtype type) {
    return type == TT_INT32 ? INT32_MAX : ldexp(1, 8 * (int)tt_element_bytes(type)) - 1;
}

static size_t narrow_to_integer(const double *values, size_t count, tt_dtype type, void *to) {
    double least = least_of(type), most = most_of(type);
    for (size_t i = 0; i < count; i++) {
        if (!(values[i] >= least && values[i] <= most) || (double)(int64_t)values[i] != values[i])
            return i;
        uint32_t whole = (uint32_t)(int64_t)values[i];
        if (type == TT_UINT8)
            ((uint8_t *)to)[i] = (uint8_t)whole;
        else if (type == TT_UINT16)
            ((uint16_t *)to)[i] = (uint16_t)whole;
        else
            ((uint32_t *)to)[i] = whole;
    }
    return count;
}

static tt_status misfit(size_t index, double value, tt_dtype type) {
    tt_label accepted = type == TT_FLOAT32 ? tt_label_of("a value that float32 can hold")
                                           : tt_label_of("a whole number from %.0f to %.0f for %s", least_of(type),
                                                         most_of(type), tt_dtype_name(type));
    return tt_error(TT_INVALID, "element %zu: found %.17g, expected %s", index, value, accepted.text);
}

static tt_status convert(cursor *at, size_t first, const tt_array *array) {
    uint64_t elements[BLOCK];
    double values[BLOCK];
    for (size_t done = 0; done < array->count; done += BLOCK) {
        size_t count = tt_min(BLOCK, array->count - done);
        void *to = (char *)array->data + done * tt_element_bytes(array->dtype);
        gather(at, count, elements);
        widen(kind_of(at->stored), elements, count, values);
        size_t fit = array->dtype == TT_FLOAT32 ? narrow_to_float(values, count, at->stored->kind == 'f', to)
                                                : narrow_to_integer(values, count, array->dtype, to);
        if (fit < count)
            return misfit(first + done + fit, values[fit], array->dtype);
    }
    return TT_OK;
}

static tt_status check(const tt_stored_array *stored, const tt_tensor_info *tensor) {
    TT_TRY(check_shape(stored, tensor));
    if (stored->bytes / stored->element_bytes < tensor->count)
        return tt_error(TT_INVALID, "the data is cut short: found %zu bytes, expected %zu", stored->bytes,
                        tensor->count * stored->element_bytes);
    if (tensor->dtype == TT_BFLOAT16 && kind_of(stored) == KIND('u', 2))
        return tt_error(TT_INVALID, "found uint16, which could be values or the bits of bfloat16; expected float32");
    return TT_OK;
}

/* `advice` is for whole pages, of any size. */
static void advise(const tt_file *file, size_t offset, size_t bytes, int advice) {
    size_t lead = offset % (64 << 10);
    if (file->mapped)
        (void)madvise((char *)file->data + offset - lead, lead + bytes, advice);
}

typedef struct reader {
    const tt_file *file;
    const tt_stored_array *stored;
    const tt_array *array;
    bool same;
    size_t released_at; /* an element */
} reader;

/* The file's pages are let go of on the way, so that they do not count as this process's memory. */
static tt_status read_stretch(void *context, size_t first, size_t count, size_t at) {
    enum { WINDOW = 256 << 10 }; /* elements */
    reader *r = context;
    const tt_dtype type = r->array->dtype;
    for (size_t done = 0; done < count; done += WINDOW) {
        const tt_array to = {(char *)r->array->data + (at + done) * tt_element_bytes(type),
                             tt_min(WINDOW, count - done), type};
        cursor from = start(r->stored, r->file->data + r->stored->offset, first + done);
        if (r->same)
            gather(&from, to.count, to.data);
        else
            TT_TRY(convert(&from, first + done, &to));
        if (first + done - r->released_at >= WINDOW && !r->stored->column_major) {
            advise(r->file, r->stored->offset, r->stored->bytes, MADV_DONTNEED);
            r->released_at = first + done;
        }
    }
    return TT_OK;
}

tt_status tt_host_array_take(tt_file *file, const tt_stored_array *stored, const tt_tensor_info *tensor,
                             const tt_parts *parts, tt_host_array *host) {
    TT_TRY(check(stored, tensor));
    tt_dtype type = TT_FLOAT32;
    bool same = find_same_type(stored, tensor->dtype, &type);
    if (same && !parts && !stored->big_endian && !stored->column_major && stored->offset % stored->element_bytes == 0) {
        /* One call costs far less than a fault for every few pages. */
        advise(file, stored->offset, tensor->count * stored->element_bytes, MADV_POPULATE_READ);
        *host = (tt_host_array){{(void *)(file->data + stored->offset), tensor->count, type}, *file};
        *file = (tt_file){0};
        return TT_OK;
    }
    TT_TRY(tt_host_array_create(parts ? parts->count : tensor->count, type, host));
    reader r = {file, stored, &host->array, same};
    tt_status status = parts ? tt_parts_visit(parts, read_stretch, &r) : read_stretch(&r, 0, tensor->count, 0);
    if (status)
        tt_host_array_free(host);
    return status;
}
