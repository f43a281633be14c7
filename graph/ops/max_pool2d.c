#include <inttypes.h>
#include <math.h>

#include "graph/ops/ops.h"

enum { N, H, W, C };

/* One number stands for both height and width. */
static int64_t pair_entry(const tt_tensor *result, const char *key, int dim, int64_t otherwise) {
    const tt_value *value = tt_item_get(result->item, key);
    return value ? value->list[dim == W ? value->count - 1 : 0] : otherwise;
}

/* As PyTorch counts them: with ceil_mode, the last window must still start inside the image or its first padding. */
static int64_t window_count(const tt_tensor *result, int dim, int64_t size) {
    const int64_t padding = pair_entry(result, "padding", dim, 0), step = result->arguments.step[dim];
    const int64_t slack =
        size + 2 * padding - (int64_t)result->arguments.dilation[dim] * (result->arguments.window[dim] - 1) - 1;
    const int64_t travel = slack + (tt_item_number(result->item, "ceil_mode", 0) != 0 ? step - 1 : 0);
    return travel < 0 ? 0 : travel / step + (travel / step * step < size + padding);
}

tt_pool tt_pool_of(const tt_tensor *result) {
    static const char *const keys[] = {"batch_size", "input_h", "input_w", "channels"};
    tt_pool pool = {0};
    for (int dim = N; dim <= C; dim++)
        pool.in[dim] = pool.out[dim] = (uint32_t)tt_item_number(result->item, keys[dim], 1);
    for (int dim = H; dim <= W; dim++) {
        pool.padding[dim] = (uint32_t)pair_entry(result, "padding", dim, 0);
        pool.out[dim] = (uint32_t)window_count(result, dim, pool.in[dim]);
    }
    return pool;
}

static tt_status infer(tt_tensor *result) {
    tt_arguments *arguments = &result->arguments;
    for (int dim = H; dim <= W; dim++) {
        arguments->window[dim] = (uint32_t)pair_entry(result, "kernel_size", dim, 1);
        arguments->step[dim] = (uint32_t)pair_entry(result, "stride", dim, arguments->window[dim]);
        arguments->dilation[dim] = (uint32_t)pair_entry(result, "dilation", dim, 1);
    }
    const tt_pool pool = tt_pool_of(result);
    const tt_type *input = &result->inputs[0]->type;
    if (tt_width(input) != pool.in[C] ||
        (double)pool.in[N] * pool.in[H] * pool.in[W] * pool.in[C] != tt_element_count(input))
        return tt_error(
            TT_INVALID,
            "the input is %s; expected [1, 1, %u * %u * %u, %u] from batch_size, input_h, input_w and channels",
            tt_shape_label(input).text, pool.in[N], pool.in[H], pool.in[W], pool.in[C]);
    for (int dim = H; dim <= W; dim++) {
        const uint64_t reach = (uint64_t)arguments->dilation[dim] * (arguments->window[dim] - 1) + 1;
        if (2 * (uint64_t)pool.padding[dim] > reach)
            return tt_error(TT_INVALID, "padding is %u; expected at most half of the window, which spans %" PRIu64,
                            pool.padding[dim], reach);
        if (!pool.out[dim])
            return tt_error(TT_INVALID, "the window spans %" PRIu64 ", more than the padded image's %s of %u", reach,
                            dim == H ? "height" : "width", pool.in[dim] + 2 * pool.padding[dim]);
    }
    TT_TRY(tt_type_set_shape(&result->type, (const int64_t[]){pool.out[N], pool.out[H], pool.out[W], pool.out[C]}, 4));
    return tt_type_set_shape(&result->type,
                             (const int64_t[]){1, 1, tt_element_count(&result->type) / pool.out[C], pool.out[C]}, 4);
}

static void evaluate(const tt_tensor *result, const float *const *inputs, float *values) {
    const tt_arguments *a = &result->arguments;
    const tt_pool pool = tt_pool_of(result);
    const size_t channels = pool.in[C];
    for (size_t pixel = 0; pixel < tt_height(&result->type); pixel++) {
        const size_t x = pixel % pool.out[W], y = pixel / pool.out[W] % pool.out[H],
                     n = pixel / pool.out[W] / pool.out[H];
        float *best = values + pixel * channels;
        for (size_t c = 0; c < channels; c++)
            best[c] = -INFINITY;
        for (size_t k = 0; k < (size_t)a->window[H] * a->window[W]; k++) {
            /* In the padding before the image, these wrap to large numbers. */
            const size_t row = y * a->step[H] + k / a->window[W] * a->dilation[H] - pool.padding[H];
            const size_t column = x * a->step[W] + k % a->window[W] * a->dilation[W] - pool.padding[W];
            for (size_t c = 0; c < channels && row < pool.in[H] && column < pool.in[W]; c++)
                best[c] =
                    tt_reference_max(best[c], inputs[0][((n * pool.in[H] + row) * pool.in[W] + column) * channels + c]);
        }
    }
}

#define SIZE_KEY(key, what)                                                                                            \
    { .name = (key), .kind = TT_KEY_INTEGER, .required = true, .least = 1, .most = INT32_MAX, .help = (what) }
#define PAIR(key, smallest)                                                                                            \
    .name = (key), .kind = TT_KEY_LIST, .least = (smallest), .most = 1 << 15, .shortest = 1, .longest = 2

const tt_op tt_op_max_pool2d = {
    .names = TT_NAMES("max_pool2d"),
    .help = "The largest value in each window of images that travel as [1, 1, N * H * W, C]",
    .input_count = 1,
    .keys = TT_KEYS(
        SIZE_KEY("batch_size", "N"), SIZE_KEY("input_h", "H"), SIZE_KEY("input_w", "W"), SIZE_KEY("channels", "C"),
        {PAIR("kernel_size", 1), .required = true, .help = "[height, width] of the window"},
        {PAIR("stride", 1), .help = "Between windows; default: kernel_size"},
        {PAIR("padding", 0), .help = "On both sides; default 0"},
        {PAIR("dilation", 1), .help = "Between a window's elements; default 1"},
        {.name = "ceil_mode", .kind = TT_KEY_TRUTH, .help = "Keep a last window that hangs over the edge"},
        {.name = "applied_shard_scheme", .kind = TT_KEY_IGNORED, .help = "Accepted from ttnn, and ignored"}),
    .infer = infer,
    .maths = &(const tt_maths){.reduction = TT_MAX, .pools = true, .exact = true, .evaluate = evaluate},
};
