/* Constants are the bits of a float32. Polynomials are minimax fits. */
#include "kernels/chip/functions.h"

/* X is the argument, and C each constant in turn. */
enum { X = TT_ARGUMENT, Y, U, V, W, C, INFINITE, MINUS_ONE };

/* sum = sum * at + constant. Setting the next constant takes up the wait for this. */
#define HORNER(sum, at, constant) SFP_SET(C, constant), SFP_MAD(sum, sum, at, C)

/* Y = exp(U), for a U that is not a NaN. Overwrites U, V and W.
 *
 * With U = k ln 2 + r, it is 2^(k - 1) times 2 exp(r), so that the first factor is still a number where the result
 * overflows. U is first held between -87.5, where that factor is 0, and 89. Adding 1.5 * 2^23 + 126 rounds U / ln 2 to
 * an integer, and leaves the factor's exponent field in the low bits. */
#define EXPONENTIAL                                                                                                    \
    SFP_SET_HIGH(C, 0xc2af0000), SFP_SORT(C, U), SFP_SET_HIGH(C, 0x42b20000), SFP_SORT(U, C),                          \
        SFP_SET(V, 0x3fb8aa3b) /* 1 / ln 2 */, SFP_SET(C, 0x4b40007e), SFP_MAD(W, U, V, C), SFP_MINUS_MAGNITUDE(C, C), \
        SFP_MAD(V, W, SFP_ONE, C) /* k */, SFP_SET_HIGH(C, 0xbf310000) /* most of -ln 2 */, SFP_MAD(U, V, C, U),       \
        SFP_SET(C, 0xbae42ff0), SFP_MAD(U, V, C, U) /* r */, SFP_SET(Y, 0x3c88313d), HORNER(Y, U, 0x3dab9529),         \
        HORNER(Y, U, 0x3eaaabd8), HORNER(Y, U, 0x3f7ffefe), SFP_SET_HIGH(C, 0x40000000), SFP_MAD(Y, Y, U, C),          \
        SFP_SHIFT_NUMBER(W, 23), SFP_MAD(Y, Y, U, C), SFP_NOP, SFP_MAD(Y, Y, W, SFP_ZERO)

/* A step of Newton's method towards V = -1 / U. */
#define REFINE SFP_NOP, SFP_MAD(W, U, V, SFP_ONE), SFP_NOP, SFP_MAD(V, V, W, V)

/* Defines a function from its result's register and its instructions. */
#define FUNCTION(name, prepare, result, ...)                                                                           \
    static void apply_##name(tt_sfpu *sfpu) {                                                                          \
        TT_EMIT_CONSTANTS(sfpu, __VA_ARGS__);                                                                          \
    }                                                                                                                  \
    const tt_function name = {prepare, apply_##name, sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t), result}

static void do_nothing(tt_sfpu *sfpu) {
    (void)sfpu;
}

const tt_function tt_identity = {do_nothing, do_nothing, 0, X};

static void set_constants(tt_sfpu *sfpu) {
    TT_EMIT_CONSTANTS(sfpu, SFP_SET_HIGH(INFINITE, TT_INFINITY_BITS), SFP_SET_HIGH(MINUS_ONE, SFP_MINUS_ONE));
}

/* clang-format off */
FUNCTION(tt_sfpu_relu, set_constants, X,
    SFP_MAGNITUDE(U, X), SFP_IF_AT_MOST(U, INFINITE), SFP_IF(X, IF_NEGATIVE), SFP_MOVE(X, SFP_ZERO), SFP_END_IF);

FUNCTION(tt_sfpu_exp, set_constants, Y,
    SFP_MOVE(U, X), EXPONENTIAL,
    SFP_MAGNITUDE(U, X), SFP_IF_GREATER(U, INFINITE), SFP_MOVE(Y, X), SFP_END_IF);

/* With e = exp(-|x|), it is x / (1 + e), and e times that below 0. The first guess at the quotient is a line. */
FUNCTION(tt_sfpu_silu, set_constants, X,
    SFP_MINUS_MAGNITUDE(U, X), EXPONENTIAL,
    SFP_SET(V, 0x3ef0f0f1), SFP_MAD(U, Y, MINUS_ONE, MINUS_ONE), HORNER(V, U, 0x3fb4b4b5), REFINE, REFINE, REFINE,
    SFP_IF(X, IF_NEGATIVE), SFP_MAD(X, X, Y, SFP_ZERO), SFP_END_IF,
    SFP_MAD(X, X, V, SFP_ZERO), SFP_NOP);

/* The normal distribution's tail beyond |x| is the exponential of a polynomial, and is 0 by 13.5. */
FUNCTION(tt_sfpu_gelu, set_constants, X,
    SFP_MAGNITUDE(V, X), SFP_SET_HIGH(C, 0x41580000), SFP_SORT(V, C),
    SFP_SET(U, 0x329d3429), HORNER(U, V, 0xb5b36c05), HORNER(U, V, 0x38229040), HORNER(U, V, 0xba1db92f),
    HORNER(U, V, 0x3bbbbc61), HORNER(U, V, 0xbd180468), HORNER(U, V, 0xbea2d111), HORNER(U, V, 0xbf4c44e6),
    HORNER(U, V, 0xbf317218), EXPONENTIAL,
    SFP_IF(X, IF_NOT_NEGATIVE), SFP_MAD(Y, Y, MINUS_ONE, SFP_ONE), SFP_END_IF,
    SFP_MAD(X, X, Y, SFP_ZERO), SFP_NOP);
/* clang-format on */

/* Adding -0 keeps the sign of a zero, on the chip that has one. */
static void set_scale(tt_sfpu *sfpu) {
    const uint32_t words[] = {SFP_SET(V, sfpu->math->scale)};
    TT_EMIT(sfpu, words[0]), TT_EMIT(sfpu, words[1]);
    TT_EMIT_CONSTANT(sfpu, SFP_SET_HIGH(C, TT_SIGN_BIT));
}

FUNCTION(tt_sfpu_scale, set_scale, X, SFP_MAD(X, X, V, C), SFP_NOP);

/* ---- As tt_float_to_bfloat16 ---- */

enum { LAST_BIT = V, UNDER_HALF = W, BY_HALF = C, HIGH_HALF = MINUS_ONE };

static void set_rounding(tt_sfpu *sfpu) {
    TT_EMIT_CONSTANTS(sfpu, SFP_SET_HIGH(INFINITE, TT_INFINITY_BITS), SFP_SET_LOW(LAST_BIT, 1),
                      SFP_SET_LOW(UNDER_HALF, 0x7fff), SFP_ADD_NUMBER(BY_HALF, SFP_ZERO, -16),
                      SFP_SET_HIGH(HIGH_HALF, 0xffff0000));
}

#define NARROW                                                                                                         \
    SFP_SHIFTED(Y, X, BY_HALF), SFP_AND(Y, LAST_BIT), SFP_ADD(Y, UNDER_HALF), SFP_ADD(Y, X), SFP_MAGNITUDE(U, X),      \
        SFP_IF_GREATER(U, INFINITE), SFP_SET_HIGH(Y, 0x400000), SFP_OR(Y, X), SFP_END_IF

FUNCTION(tt_narrowing, set_rounding, Y, NARROW);
FUNCTION(tt_sfpu_round, set_rounding, Y, NARROW, SFP_AND(Y, HIGH_HALF));

const tt_function *const tt_sfpu_functions[TT_OPERATIONS] = {
    [TT_RELU] = &tt_sfpu_relu, [TT_SILU] = &tt_sfpu_silu,   [TT_GELU] = &tt_sfpu_gelu,
    [TT_EXP] = &tt_sfpu_exp,   [TT_SCALE] = &tt_sfpu_scale, [TT_ROUND] = &tt_sfpu_round};
