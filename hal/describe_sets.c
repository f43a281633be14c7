#include "hal/describe.h"

static void print_runs(tt_text *text, const char *noun, const tt_bits *set) {
    tt_text_print(text, "%s%s", noun, tt_bits_count(set) == 1 ? "" : "s");
    const char *separator = " ";
    for (uint32_t first = tt_bits_next(set, 0), last = 0; first < TT_BITS; first = tt_bits_next(set, last + 1)) {
        for (last = first; last + 1 < TT_BITS && tt_bits_has(set, last + 1);)
            last++;
        tt_text_print(text, "%s%u", separator, first);
        if (last > first)
            tt_text_print(text, "-%u", last);
        separator = ", ";
    }
}

void tt_print_chips(tt_text *text, const tt_bits *chips) {
    print_runs(text, "chip", chips);
}

/* Takes `width` cores out of the set, from `first` along its row, if all of them are there. */
static bool take_row(tt_bits *cores, uint32_t first, uint32_t width) {
    for (uint32_t node = first; node < first + width; node++)
        if (!tt_bits_has(cores, node))
            return false;
    for (uint32_t node = first; node < first + width; node++)
        tt_bits_remove(cores, node);
    return true;
}

static void print_rectangles(tt_text *text, tt_bits cores) {
    const char *separator = tt_bits_count(&cores) == 1 ? "core " : "cores ";
    TT_EACH_BIT (first, &cores) {
        uint32_t x = first % TT_GRID_PITCH, y = first / TT_GRID_PITCH, width = 1, height = 0;
        while (x + width < TT_GRID_PITCH && tt_bits_has(&cores, first + width))
            width++;
        while (take_row(&cores, tt_worker_node(x, y + height), width))
            height++;
        tt_text_print(text, "%s(%u, %u)", separator, x, y);
        if (width * height > 1)
            tt_text_print(text, "-(%u, %u)", x + width - 1, y + height - 1);
        separator = ", ";
    }
}

void tt_print_nodes(tt_text *text, const tt_bits *nodes) {
    tt_bits banks = {0};
    TT_EACH_BIT (node, nodes)
        if (tt_is_dram(node))
            tt_bits_add(&banks, tt_dram_bank(node));
    if (tt_bits_count(&banks))
        print_runs(text, "DRAM bank", &banks);
    else
        print_rectangles(text, *nodes);
}
