#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#include "base/arithmetic.h"
#include "frontends/host_array.h"
#include "kernels/formats.h"
#include "tests/support/graph_text.h"
#include "tests/support/scratch.h"

TestSuite(data_file, .init = scratch_enter, .fini = scratch_leave);

#define VALUES(type, ...) ((tt_bytes){(const type[]){__VA_ARGS__}, sizeof((const type[]){__VA_ARGS__})})
#define HEADER(descr, order, shape) "{'descr': '" descr "', 'fortran_order': " order ", 'shape': " shape ", }"
#define PAIR(descr) HEADER(descr, "False", "(2,)")

static void write_npy(uint8_t version, const char *dictionary, tt_bytes data) {
    size_t length_bytes = version == 1 ? 2 : 4;
    uint32_t length = (uint32_t)(128 - 8 - length_bytes);
    tt_label header = tt_label_of("%-*s\n", (int)length - 1, dictionary);
    const tt_bytes parts[] = {
        {"\x93NUMPY", 6}, {(uint8_t[]){version, 0}, 2}, {&length, length_bytes}, {header.text, length}, data};
    cr_assert_null(tt_file_replace("a.npy", parts, TT_COUNT(parts)));
}

static tt_tensor_info pair_of(tt_dtype dtype) {
    return (tt_tensor_info){"x", dtype, 1, {2}, 2};
}

/* Frees the array. */
static void expect_array(tt_status status, tt_host_array *host, tt_bytes want, const char *row) {
    cr_assert_null(status, "%s: %s", row, tt_status_message(status));
    cr_assert_eq(host->array.count * tt_element_bytes(host->array.dtype), want.size, "%s", row);
    cr_expect(!memcmp(host->array.data, want.data, want.size), "%s", row);
    tt_host_array_free(host);
}

Test(data_file, converts_what_numpy_writes) {
    const struct {
        const char *header;
        tt_bytes data;
        tt_dtype tensor;
        tt_bytes want;
    } rows[] = {
        {PAIR("<f8"), VALUES(double, 0.1, -INFINITY), TT_BFLOAT16, VALUES(float, 0.1F, -INFINITY)},
        {PAIR(">f8"), VALUES(uint64_t, 0xf03f, 0xc0), TT_FLOAT32, VALUES(float, 1, -2)},
        {PAIR(">f4"), VALUES(uint32_t, 0x0100807f, 0x803f), TT_FLOAT32, VALUES(uint32_t, 0x7f800001, 0x3f800000)},
        {PAIR("<f2"), VALUES(uint16_t, 0x8001, 0x7bff), TT_BFLOAT8_B, VALUES(float, -0x1p-24F, 65504)},
        {PAIR(">f2"), VALUES(uint16_t, 0x00fc, 0x003c), TT_FLOAT32, VALUES(float, -INFINITY, 1)},
        {PAIR("<V2"), VALUES(uint16_t, 0x3f80, 0xffc1), TT_BFLOAT16, VALUES(uint16_t, 0x3f80, 0xffc1)},
        {PAIR("<i8"), VALUES(int64_t, INT32_MIN, INT32_MAX), TT_INT32, VALUES(int32_t, INT32_MIN, INT32_MAX)},
        {PAIR("<i8"), VALUES(int64_t, 0, UINT32_MAX), TT_UINT32, VALUES(uint32_t, 0, UINT32_MAX)},
        {PAIR("<i8"), VALUES(int64_t, -3, 1 << 24), TT_FLOAT32, VALUES(float, -3, 1 << 24)},
        {PAIR("|i1"), VALUES(int8_t, -128, 127), TT_INT32, VALUES(int32_t, -128, 127)},
        {PAIR(">u2"), VALUES(uint16_t, 0x0102, 0xff00), TT_UINT16, VALUES(uint16_t, 0x0201, 0x00ff)},
        {PAIR("<f4"), VALUES(float, 65535, -0.0F), TT_UINT16, VALUES(uint16_t, 65535, 0)},
        {PAIR("|b1"), VALUES(uint8_t, 1, 0), TT_UINT8, VALUES(uint8_t, 1, 0)},
        {"{\"shape\":(1L,1L,2L),\"descr\":\"u1\",\"fortran_order\":False}", VALUES(uint8_t, 7, 9), TT_UINT8,
         VALUES(uint8_t, 7, 9)},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++)
        for (uint8_t version = 1; version <= 3; version++) {
            tt_tensor_info tensor = pair_of(rows[i].tensor);
            tt_host_array host;
            write_npy(version, rows[i].header, rows[i].data);
            expect_array(tt_npy_load("a.npy", &tensor, NULL, &host), &host, rows[i].want, rows[i].header);
        }
}

Test(data_file, reads_fortran_order) {
    enum { A = 5, B = 20, C = 31 }; /* more than one block of the conversion */
    static int32_t stored[C][B][A], want[A][B][C];
    static float want_floats[A][B][C];
    for (int i = 0; i < A * B * C; i++) {
        int a = i / (B * C), b = i / C % B, c = i % C;
        stored[c][b][a] = want[a][b][c] = i;
        want_floats[a][b][c] = (float)i;
    }
    write_npy(1, HEADER("<i4", "True", "(5, 20, 31)"), (tt_bytes){stored, sizeof stored});
    tt_tensor_info tensor = {"x", TT_INT32, 4, {1, A, B, C}, (size_t)A * B * C};
    tt_host_array host;
    expect_array(tt_npy_load("a.npy", &tensor, NULL, &host), &host, (tt_bytes){want, sizeof want}, "as it is");
    tensor.dtype = TT_FLOAT32;
    expect_array(tt_npy_load("a.npy", &tensor, NULL, &host), &host, (tt_bytes){want_floats, sizeof want_floats},
                 "converted");
}

Test(data_file, refuses_what_does_not_fit) {
    const struct {
        const char *header;
        tt_bytes data;
        tt_dtype tensor;
        const char *words;
    } rows[] = {
        {PAIR("<i8"), VALUES(int64_t, 0, 256), TT_UINT8,
         "a.npy: element 1: found 256, expected a whole number from 0 to 255"},
        {PAIR("<i4"), VALUES(int32_t, -1, 0), TT_UINT32, "element 0: found -1"},
        {PAIR("<f4"), VALUES(float, 1.5F, 0), TT_INT32, "found 1.5"},
        {PAIR("<f4"), VALUES(float, 0, NAN), TT_INT32, "found nan"},
        {PAIR("<f8"), VALUES(double, 0, 1e300), TT_FLOAT32, "float32 can hold"},
        {PAIR("<i4"), VALUES(int32_t, 0, (1 << 24) + 1), TT_FLOAT32, "found 16777217"},
        {PAIR("<u2"), VALUES(uint16_t, 0, 0), TT_BFLOAT16, "values or the bits"},
        {PAIR("<V2"), VALUES(uint16_t, 0, 0), TT_FLOAT32, "type '<V2'"},
        {PAIR("<c8"), VALUES(double, 0, 0), TT_FLOAT32, "type '<c8'"},
        {PAIR("|O"), VALUES(double, 0, 0), TT_FLOAT32, "type '|O'"},
        {PAIR("<f4"), VALUES(float, 0), TT_FLOAT32, "found 4 bytes, expected 8"},
        {HEADER("<f4", "False", "(2, 1)"), VALUES(float, 0, 0), TT_FLOAT32, "shape [2, 1], expected [2]"},
        {HEADER("<f4", "False", "(18446744073709551618,)"), VALUES(float, 0, 0), TT_FLOAT32, "damaged"},
        {"{'descr': [('a', '<f4')], 'fortran_order': False}", VALUES(float, 0, 0), TT_FLOAT32, "record"},
        {"{'descr': '<f4', 'shape': (2,)}", VALUES(float, 0, 0), TT_FLOAT32, "damaged"},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        tt_tensor_info tensor = pair_of(rows[i].tensor);
        tt_host_array host;
        write_npy(1, rows[i].header, rows[i].data);
        expect_invalid(tt_npy_load("a.npy", &tensor, NULL, &host), rows[i].words, rows[i].header);
    }
}

Test(data_file, saves_as_numpy_does_and_maps_it_back) {
    tt_tensor_info tensor = pair_of(TT_BFLOAT16);
    float values[] = {1, -2};
    cr_assert_null(tt_npy_save("b.npy", &tensor, &(tt_array){values, 2, TT_FLOAT32}));
    write_npy(1, PAIR("<f4"), (tt_bytes){values, sizeof values});
    tt_bytes got = scratch_read("b.npy"), want = scratch_read("a.npy");
    cr_assert(got.size == want.size && !memcmp(got.data, want.data, got.size));
    tt_host_array host;
    cr_assert_null(tt_npy_load("b.npy", &tensor, NULL, &host));
    cr_expect(host.file.mapped && host.array.data == host.file.data + 128);
    tt_host_array_free(&host);
    for (size_t size = 0; size < got.size; size++) {
        scratch_write("cut.npy", got.data, size);
        expect_invalid(tt_npy_load("cut.npy", &tensor, NULL, &host), "cut.npy: ", "cut short");
    }
}

Test(data_file, reads_safetensors) {
    static const char header[] = "{\"__metadata__\": {}, "
                                 "\"weight\": {\"dtype\": \"BF16\", \"shape\": [2], \"data_offsets\": [0, 4]}, "
                                 "\"ids\": {\"dtype\": \"I16\", \"shape\": [1, 2], \"data_offsets\": [4, 8]}, "
                                 "\"small\": {\"dtype\": \"F8_E4M3\", \"shape\": [2], \"data_offsets\": [0, 2]}, "
                                 "\"bad\": {\"dtype\": \"F32\", \"shape\": [-2], \"data_offsets\": [0, 8]}, "
                                 "\"past\": {\"dtype\": \"F32\", \"shape\": [2], \"data_offsets\": [4, 12]}}";
    const tt_bytes parts[] = {
        VALUES(uint64_t, sizeof header - 1), {header, sizeof header - 1}, VALUES(uint16_t, 0x3f80, 0xc000, 5, 0xffff)};
    cr_assert_null(tt_file_replace("a", parts, TT_COUNT(parts)));
    tt_tensor_info floats = pair_of(TT_BFLOAT8_B), integers = pair_of(TT_INT32);
    tt_host_array host;
    expect_array(tt_safetensors_load("a", "weight", &floats, NULL, &host), &host, VALUES(uint16_t, 0x3f80, 0xc000),
                 "weight");
    expect_array(tt_safetensors_load("a", "weight", &integers, NULL, &host), &host, VALUES(int32_t, 1, -2),
                 "as integers");
    expect_array(tt_safetensors_load("a", "ids", &integers, NULL, &host), &host, VALUES(int32_t, 5, -1), "ids");
    static const char *const refused[][2] = {
        {"wieght", "did you mean 'weight'"}, {"small", "'F8_E4M3'"}, {"bad", "damaged"}, {"past", "cut short"}};
    for (size_t i = 0; i < TT_COUNT(refused); i++)
        expect_invalid(tt_safetensors_load("a", refused[i][0], &floats, NULL, &host), refused[i][1], refused[i][0]);
    scratch_write_text("a", "version https://git-lfs");
    expect_invalid(tt_safetensors_load("a", "weight", &floats, NULL, &host), "not a safetensors file", "text");
}

Test(data_file, random_floats_are_ordinary_and_follow_the_seed) {
    enum { COUNT = 1001 };
    static float first[COUNT], again[COUNT], other[COUNT];
    static uint16_t halves[COUNT];
    tt_array_randomize(&(tt_array){first, COUNT, TT_FLOAT32}, NULL, 1);
    tt_array_randomize(&(tt_array){again, COUNT, TT_FLOAT32}, NULL, 1);
    tt_array_randomize(&(tt_array){other, COUNT, TT_FLOAT32}, NULL, 2);
    tt_array_randomize(&(tt_array){halves, COUNT, TT_BFLOAT16}, NULL, 1);
    for (size_t i = 0; i < COUNT; i++) {
        cr_assert(first[i] == again[i] && first[i] != other[i] && fabsf(first[i]) >= 0x1p-7F && fabsf(first[i]) < 2);
        cr_assert((halves[i] & 0x7fff) >= 0x3c00 && (halves[i] & 0x7fff) < 0x4000);
    }
}
