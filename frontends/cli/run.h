/* The parts of `tt-graph run`. Lists of arrays have one for each input or output, in the program's order. */
#ifndef TT_FRONTENDS_CLI_RUN_H
#define TT_FRONTENDS_CLI_RUN_H

#include "frontends/cli/cli.h"
#include "frontends/host_array.h"

/* The smallest type of array that holds any value of a tensor. */
tt_dtype cli_compact_dtype(tt_dtype dtype);

/* The files that --input or the graph names. The other inputs have NULL, and the summary lists them. */
tt_status cli_find_inputs(cli_call *call, const char **files);

/* Reads those files, and fills the other inputs with random values. `parts` is NULL for the whole of each input. */
tt_status cli_load_inputs(const cli_call *call, const char *const *files, const tt_parts *parts, tt_host_array *inputs);

/* Makes the folder, and checks that each output's name gives a file name. */
tt_status cli_prepare_output_dir(cli_call *call);
tt_status cli_save_outputs(cli_call *call, tt_runner *runner, const tt_array *outputs);

/* TT_RUN_FAILED if an output is not what the reference evaluator makes of the inputs. */
tt_status cli_verify(cli_call *call, const tt_array *inputs, const tt_array *outputs);

#endif
