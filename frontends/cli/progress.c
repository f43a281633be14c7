/* A line on the terminal that says how far long work has come. It uses no colour and no escape sequence. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "frontends/cli/cli.h"

enum { QUIET_CALLS = 5, WIDTH = 30 };

static unsigned calls;

static bool show(void *context, const char *stage, double done) {
    (void)context;
    if (++calls > QUIET_CALLS) {
        const tt_label part = done < 0 ? tt_label_of("%c", "|/-\\"[calls / 2 % 4]) : tt_label_of("%.0f%%", 100 * done);
        fprintf(stderr, "\r%-*s", WIDTH, tt_label_of("%s %s", stage, part.text).text);
    }
    return true;
}

void cli_start_progress(void) {
    const char *terminal = getenv("TERM");
    if (isatty(STDERR_FILENO) && !(terminal && !strcmp(terminal, "dumb")))
        tt_watch((tt_watcher){show});
}

void cli_end_progress(void) {
    if (calls > QUIET_CALLS)
        fprintf(stderr, "\r%*s\r", WIDTH, "");
}
