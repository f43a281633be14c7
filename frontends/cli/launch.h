/* Being started by mpirun. */
#ifndef TT_FRONTENDS_CLI_LAUNCH_H
#define TT_FRONTENDS_CLI_LAUNCH_H

#include "frontends/cli/cli.h"
#include "hal/ranks/share.h"

/* Whether this is a rank other than 0. A follower prints no result, and takes part in no command but `run`. */
bool cli_follows(void);
tt_status cli_follow(int argc, char **argv, cli_call *call);

/* Joins the job, if there are several ranks and the call is for the emulator. Otherwise `*ranks` is NULL. */
tt_status cli_join_ranks(const cli_call *call, const tt_transport **ranks);
void cli_leave_ranks(const tt_transport *ranks); /* Accepts NULL. The leader ends the job with this. */

/* Ranks on one host share its processors. */
uint32_t cli_rank_threads(void);

/* Every rank calls this: the leader has the call's program and cuts it, and the others are given both. */
tt_status cli_share_program(cli_call *call, const tt_transport *ranks, tt_share **share);

#endif
