/* The files that options name for writing. */
#include <string.h>
#include <sys/stat.h>

#include "frontends/cli/cli.h"
#include "hal/program.h"

static bool same_file(const char *path, const char *other) {
    struct stat a, b;
    return !stat(path, &a) && !stat(other, &b) && S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static tt_status check_target(const cli_call *call, const char *path) {
    const char *source = strcmp(call->arguments[0], "-") ? call->arguments[0] : "/dev/stdin";
    const char *machine = call->program->machine.name;
    if (!strcmp(path, "-"))
        return tt_error(TT_INVALID, "found '-', which stands only for standard input; expected a file's name");
    if (same_file(path, source))
        return tt_error(TT_INVALID, "%s would replace its own graph; name another file", path);
    if (tt_is_descriptor_path(machine) && same_file(path, machine))
        return tt_error(TT_INVALID, "%s would replace its own cluster descriptor; name another file", path);
    return TT_OK;
}

tt_status cli_check_targets(const cli_call *call) {
    static const cli_option options[] = {CLI_OUTPUT, CLI_NOC_TRACE, CLI_TRACE};
    for (const cli_option *option = options; option < options + TT_COUNT(options); option++)
        if (call->options[*option])
            TT_TRY(tt_status_wrap(check_target(call, call->options[*option]), "%s", cli_option_infos[*option].name));
    const char *noc_trace = call->options[CLI_NOC_TRACE], *timeline = call->options[CLI_TRACE];
    if (noc_trace && timeline && (!strcmp(noc_trace, timeline) || same_file(noc_trace, timeline)))
        return tt_error(TT_INVALID, "%s: --noc-trace and --trace need a file each", noc_trace);
    return TT_OK;
}
