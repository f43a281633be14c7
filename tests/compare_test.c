#include <criterion/criterion.h>
#include <math.h>

#include "base/arithmetic.h"
#include "frontends/compare.h"

Test(compare, allows_only_what_it_should) {
    static const struct {
        const char *why;
        uint16_t got, want; /* bfloat16, beside a 4.0 */
        double tolerance;
        size_t wrong, close;
    } rows[] = {
        {"equal", 0x3f80, 0x3f80, 0, 0, 0},
        {"NaNs of any payload", 0x7fc0, 0xffff, 0, 0, 0},
        {"NaN for a number", 0x7fc0, 0x3f80, 0.01, 1, 0},
        {"a number for infinity", 0x7f7f, 0x7f80, 0.01, 1, 0},
        {"the sign of zero", 0x8000, 0x0000, 0, 1, 0},
        {"one step, when exact", 0x3f81, 0x3f80, 0, 1, 0},
        {"five steps, an RMS error of 0.95%", 0x3f85, 0x3f80, 0.01, 0, 1},
        {"six steps, of 1.14%", 0x3f86, 0x3f80, 0.01, 1, 0},
    };
    for (size_t i = 0; i < TT_COUNT(rows); i++) {
        uint16_t got[] = {0x4080, rows[i].got}, want[] = {0x4080, rows[i].want};
        tt_comparison result =
            tt_compare_arrays(&(tt_array){got, 2, TT_BFLOAT16}, &(tt_array){want, 2, TT_BFLOAT16}, rows[i].tolerance);
        cr_expect(result.wrong == rows[i].wrong && result.close == rows[i].close, "%s", rows[i].why);
    }
}

Test(compare, reports_the_first_difference_the_largest_and_the_correlation) {
    int32_t got[] = {-1, 1, 0, 2}, want[] = {-1, 0, 1, 2};
    tt_comparison result = tt_compare_arrays(&(tt_array){got, 4, TT_INT32}, &(tt_array){want, 4, TT_INT32}, 0);
    cr_expect(result.wrong == 2 && result.first == 1 && result.got == 1 && result.want == 0);
    cr_expect(result.largest_error == 1 && fabs(result.correlation - 0.8) < 1e-12);
}
