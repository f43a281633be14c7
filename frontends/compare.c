#include "frontends/compare.h"

#include <math.h>
#include <string.h>

#include "kernels/formats.h"

/* A bfloat16 is given as the float32 that it stands for. */
static uint32_t bits_at(const tt_array *array, size_t index) {
    if (array->dtype == TT_UINT8)
        return ((const uint8_t *)array->data)[index];
    if (tt_element_bytes(array->dtype) == 2)
        return (uint32_t)((const uint16_t *)array->data)[index] << (array->dtype == TT_BFLOAT16 ? 16 : 0);
    return ((const uint32_t *)array->data)[index];
}

static double value_at(const tt_array *array, size_t index) {
    uint32_t bits = bits_at(array, index);
    if (!tt_is_float(array->dtype))
        return array->dtype == TT_INT32 ? (double)(int32_t)bits : (double)bits;
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* By Welford's updates, which lose nothing to a large mean. */
static double correlate(const tt_array *got, const tt_array *want) {
    double count = 0, mean_x = 0, mean_y = 0, xx = 0, yy = 0, xy = 0;
    for (size_t i = 0; i < got->count; i++) {
        double x = value_at(got, i), y = value_at(want, i), dx = x - mean_x, dy = y - mean_y;
        if (!isfinite(x) || !isfinite(y))
            continue;
        count++;
        mean_x += dx / count;
        mean_y += dy / count;
        xx += dx * (x - mean_x);
        yy += dy * (y - mean_y);
        xy += dx * (y - mean_y);
    }
    return xx > 0 && yy > 0 ? xy / sqrt(xx * yy) : 0;
}

/* Of `want`, or with `got` of their difference, over the finite values. */
static double root_mean_square(const tt_array *got, const tt_array *want) {
    double sum = 0;
    for (size_t i = 0; i < want->count; i++) {
        const double value = value_at(want, i) - (got ? value_at(got, i) : 0);
        sum += isfinite(value) ? value * value : 0;
    }
    return sqrt(sum / (double)want->count);
}

tt_comparison tt_compare_arrays(const tt_array *got, const tt_array *want, double tolerance) {
    tt_comparison result = {.correlation = 1};
    if (!memcmp(got->data, want->data, got->count * tt_element_bytes(got->dtype)))
        return result;
    const double scale = tolerance > 0 ? root_mean_square(NULL, want) : 0;
    const double share = tolerance > 0 && root_mean_square(got, want) > tolerance * scale ? 0 : 10 * tolerance;
    for (size_t i = 0; i < got->count; i++) {
        double x = value_at(got, i), y = value_at(want, i), error = fabs(x - y);
        if (bits_at(got, i) == bits_at(want, i) || (isnan(x) && isnan(y)))
            continue;
        result.largest_error = fmax(result.largest_error, isnan(error) ? INFINITY : error);
        if (isfinite(error) && share > 0 && error <= share * (scale + fabs(y))) {
            result.close++;
        } else if (!result.wrong++) {
            result.first = i;
            result.got = x;
            result.want = y;
        }
    }
    if (result.wrong || result.close)
        result.correlation = correlate(got, want);
    return result;
}
