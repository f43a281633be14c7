/* The C API: build a graph, compile it once, and run it several times on the caller's own arrays. */
#include <stdio.h>
#include <stdlib.h>

#include "tt_graph.h"

enum { ROWS = 64, COLUMNS = 32, RUNS = 3 };

static float left[ROWS][COLUMNS], right[ROWS][COLUMNS], joined[ROWS][2 * COLUMNS];

static void check(tt_status status) {
    if (!status)
        return;
    fprintf(stderr, "%s\n", tt_status_message(status));
    tt_status_free(status);
    exit(EXIT_FAILURE);
}

static void add_input(tt_graph *graph, const char *name, const char *layout) {
    tt_item *input = NULL;
    check(tt_graph_add_input(graph, name, &input));
    check(tt_set_list(input, "shape", (int64_t[]){ROWS, COLUMNS}, 2));
    check(tt_set_text(input, "dtype", "float32"));
    check(tt_set_text(input, "layout", layout));
    check(tt_set_number(input, "chip", 0));
}

/* Two inputs on chip 0, side by side on chip 1. The scheduler adds the change of layout and the trip between chips. */
static tt_program *compile(void) {
    tt_graph *graph = NULL;
    tt_item *node = NULL;
    check(tt_graph_create(&graph));
    check(tt_set_text(tt_graph_settings(graph), "machine", "n300"));
    add_input(graph, "left", "ROW_MAJOR");
    add_input(graph, "right", "TILE");
    check(tt_graph_add_node(graph, "joined", "concat", (const char *[]){"left", "right"}, 2, &node));
    check(tt_set_number(node, "dim", -1));
    check(tt_set_number(node, "chip", 1));
    check(tt_graph_add_output(graph, "joined", NULL));

    tt_program *program = NULL;
    check(tt_compile(graph, NULL, &program));
    tt_graph_free(graph);
    return program;
}

int main(void) {
    tt_program *program = compile();
    tt_runner *runner = NULL;
    check(tt_runner_open(program, NULL, &runner));

    const tt_array inputs[] = {{left, sizeof left / sizeof(float), TT_FLOAT32},
                               {right, sizeof right / sizeof(float), TT_FLOAT32}};
    const tt_array outputs[] = {{joined, sizeof joined / sizeof(float), TT_FLOAT32}};
    for (int run = 1; run <= RUNS; run++) {
        for (int row = 0; row < ROWS; row++)
            for (int column = 0; column < COLUMNS; column++) {
                left[row][column] = (float)(run * (100 * row + column));
                right[row][column] = -left[row][column];
            }
        check(tt_runner_run(runner, inputs, outputs, NULL));
        printf("run %d: joined[5][7] = %g, joined[5][39] = %g\n", run, joined[5][7], joined[5][COLUMNS + 7]);
    }

    tt_runner_close(runner);
    tt_program_free(program);
    return EXIT_SUCCESS;
}
