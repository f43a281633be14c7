#include "hal/jobs.h"
#include "hal/routes.h"
#include "hal/verify/checks.h"

tt_status tt_verify_passes(const tt_program *program) {
    TT_EACH (pass, program->passes) {
        TT_REQUIRE(pass->result < program->buffers.count, "pass '%s' writes buffer %u, which is not there", pass->name,
                   pass->result);
        TT_EACH (source, pass->sources)
            TT_REQUIRE(*source < program->buffers.count, "pass '%s' reads buffer %u, which is not there", pass->name,
                       *source);
    }
    TT_EACH (lane, program->lanes)
        TT_EACH_COMMAND (command, lane->commands)
            TT_REQUIRE((command->opcode != TT_MOVE && command->opcode != TT_COMPUTE) ||
                           tt_command_pass(command) < program->passes.count,
                       "%s works on pass %u, which is not there", tt_lane_label(lane).text, tt_command_pass(command));
    return TT_OK;
}
