#include "tests/support/planted.h"

#include <math.h>

#include "hal/program.h"
#include "scheduler/network.h"

typedef struct planter {
    tt_graph *graph;
    tt_machine machine;
    planted_pins pins;
    uint64_t random;
    uint32_t items;
} planter;

static bool are_cabled(const tt_machine *machine, uint32_t a, uint32_t b) {
    bool cabled = false;
    for (uint32_t channel = 0; channel < TT_ETHERNET_CHANNELS; channel++)
        cabled |= machine->chips[a].links[channel].up && machine->chips[a].links[channel].chip == b;
    return cabled;
}

static tt_label step(uint32_t chip, uint32_t index) {
    return tt_label_of("step %u of %u", index, chip);
}

static tt_status pin(planter *p, tt_item *item, uint32_t chip) {
    if (p->pins == PINS_ROUND_ROBIN)
        chip = p->items++ % p->machine.chip_count;
    return p->pins == PINS_NONE ? TT_OK : tt_set_number(item, "chip", chip);
}

static tt_status add_node(planter *p, uint32_t chip, tt_label name, const char *op, tt_label a, tt_label b) {
    tt_item *item = NULL;
    TT_TRY(tt_graph_add_node(p->graph, name.text, op, (const char *[]){a.text, b.text}, *b.text ? 2 : 1, &item));
    if (!*b.text) {
        TT_TRY(tt_set_number(item, "dim", 0));
        TT_TRY(tt_set_number(item, "keepdim", 1));
    }
    return pin(p, item, chip);
}

/* Each step takes the two before it. The last ones then take in what the neighbours have sent. */
static tt_status add_group(planter *p, uint32_t chip, uint32_t steps) {
    for (uint32_t i = 0; i < 2; i++) {
        tt_item *input = NULL;
        TT_TRY(tt_graph_add_input(p->graph, step(chip, i).text, &input));
        TT_TRY(tt_set_list(input, "shape", (int64_t[]){2048, 512}, 2));
        TT_TRY(tt_set_text(input, "dtype", "bfloat16"));
        TT_TRY(tt_set_text(input, "layout", "TILE"));
        TT_TRY(pin(p, input, chip));
    }
    TT_TRY(add_node(p, chip, tt_label_of("news of %u", chip), "sum", step(chip, 0), (tt_label){0}));
    for (uint32_t i = 2, other = 0; i < steps; i++) {
        tt_label second = step(chip, i - 2);
        while (other < p->machine.chip_count && !are_cabled(&p->machine, chip, other))
            other++;
        if (other < p->machine.chip_count && i + 8 >= steps)
            second = tt_label_of("news of %u", other++);
        TT_TRY(add_node(p, chip, step(chip, i), tt_random(&p->random) % 2 ? "add" : "sub", step(chip, i - 1), second));
    }
    return tt_graph_add_output(p->graph, step(chip, steps - 1).text, NULL);
}

static tt_status plant(planter *p, uint32_t nodes) {
    const uint32_t chips = p->machine.chip_count;
    uint32_t order[TT_MOST_CHIPS] = {0};
    for (uint32_t i = 0; i < chips; i++) {
        const uint32_t other = (uint32_t)(tt_random(&p->random) % (i + 1));
        order[i] = order[other];
        order[other] = i;
    }
    TT_TRY(tt_set_text(tt_graph_settings(p->graph), "machine", p->machine.name));
    for (uint32_t i = 0; i < chips; i++)
        TT_TRY(add_group(p, order[i], 1 + (uint32_t)tt_ceil_div(nodes, chips)));
    return TT_OK;
}

tt_status planted_graph(const char *machine, uint32_t nodes, uint64_t seed, planted_pins pins, tt_graph **graph) {
    tt_arena arena = {0};
    TT_TRY(tt_graph_create(graph));
    planter p = {.graph = *graph, .pins = pins, .random = seed};
    tt_status status = tt_machine_find(machine, &arena, &p.machine);
    if (!status)
        status = plant(&p, nodes);
    tt_arena_release(&arena);
    return status;
}

static double size_of(const tt_buffer *buffer) {
    return (double)buffer->bytes * tt_bits_count(&buffer->nodes);
}

static tt_status add_up(const tt_program *program, tt_arena *arena, placement_cost *cost) {
    const uint32_t chips = program->machine.chip_count;
    uint32_t *hops = NULL;
    TT_TRY(tt_chip_network(&program->machine, arena, &(tt_network){0}, &hops));
    double written[TT_MOST_CHIPS] = {0}, total = 0;
    *cost = (placement_cost){0};
    TT_EACH (pass, program->passes) {
        const tt_buffer *result = &program->buffers.items[pass->result];
        TT_EACH_BIT (to, &result->chips) {
            written[to] += size_of(result);
            total += size_of(result);
            TT_EACH (id, pass->sources) {
                const tt_buffer *source = &program->buffers.items[*id];
                uint32_t nearest = TT_NONE;
                TT_EACH_BIT (from, &source->chips)
                    nearest = (uint32_t)tt_min(nearest, hops[from * chips + to]);
                cost->byte_hops += size_of(source) * nearest;
            }
        }
    }
    for (uint32_t chip = 0; chip < chips; chip++)
        cost->imbalance = fmax(cost->imbalance, written[chip] * chips / total);
    return TT_OK;
}

tt_status placement_cost_of(const tt_program *program, placement_cost *cost) {
    tt_arena arena = {0};
    tt_status status = add_up(program, &arena, cost);
    tt_arena_release(&arena);
    return status;
}
