/* Graphs for program_of, in few words. The output is 'y'. */
#ifndef TT_TESTS_SUPPORT_PLAN_TEXT_H
#define TT_TESTS_SUPPORT_PLAN_TEXT_H

#define INPUT(name, shape, more) "{'name': '" name "', 'shape': " shape ", 'dtype': 'bfloat16', " more "}"
#define NODE(name, op, inputs, more) "{'name': '" name "', 'op': '" op "', 'inputs': [" inputs "]" more "}"
#define GRAPH(inputs, nodes) "{'version': 1, 'outputs': ['y'], 'inputs': [" inputs "], 'nodes': [" nodes "]}"
#define ROWS "'layout': 'ROW_MAJOR'"
#define TILES "'layout': 'TILE'"
#define IN_DRAM ", 'memory_config': {'memory_layout': 'INTERLEAVED', 'buffer_type': 'DRAM'}"

#endif
