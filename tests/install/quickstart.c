/* A user's program: runs the quickstart, and checks its values. With RUNTIME_ONLY, FILE is the compiled program. */
#include <stdio.h>
#include <stdlib.h>
#include <tt_graph.h>

enum { ROWS = 256, LEFT = 64, RIGHT = 32 };

static float a[ROWS][LEFT], b[ROWS][RIGHT], result[ROWS][LEFT + RIGHT];

static void check(tt_status status) {
    if (status) {
        fprintf(stderr, "%s\n", tt_status_message(status));
        exit(EXIT_FAILURE);
    }
}

static float value(int row, int column) {
    return (float)((row + 3 * column) % 256);
}

int main(int argc, char **argv) {
    if (argc != 2)
        return EXIT_FAILURE;
    tt_program *program = NULL;
#ifdef RUNTIME_ONLY
    check(tt_program_load(argv[1], &program));
#else
    tt_graph *graph = NULL;
    check(tt_graph_load(argv[1], &graph));
    check(tt_compile(graph, NULL, &program));
    tt_graph_free(graph);
#endif
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < LEFT + RIGHT; column++)
            *(column < LEFT ? &a[row][column] : &b[row][column - LEFT]) = value(row, column);

    const tt_array inputs[] = {{a, sizeof a / sizeof(float), TT_FLOAT32}, {b, sizeof b / sizeof(float), TT_FLOAT32}};
    const tt_array output = {result, sizeof result / sizeof(float), TT_FLOAT32};
    tt_runner *runner = NULL;
    check(tt_runner_open(program, NULL, &runner));
    check(tt_runner_run(runner, inputs, &output, NULL));
    tt_runner_close(runner);
    tt_program_free(program);

    int wrong = 0;
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < LEFT + RIGHT; column++)
            wrong += result[row][column] != value(row, column);
    printf("%s: %d values are wrong\n", argv[0], wrong);
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
