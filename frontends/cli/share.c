/* Only the leader reads and compiles the graph, so it may come from a pipe, and every rank has the same program. */
#include <stdlib.h>

#include "frontends/cli/launch.h"
#include "hal/program_file.h"
#include "scheduler/cut.h"

typedef struct parcel {
    tt_cut cut;
    size_t bytes; /* of the program's file, which follows */
} parcel;

static void add_json(cli_call *call, const tt_cut *cut) {
    cJSON *list = cJSON_AddArrayToObject(call->json, "rank_of_chip");
    for (uint32_t chip = 0; list && chip < call->program->machine.chip_count; chip++)
        cJSON_AddItemToArray(list, cJSON_CreateNumber(cut->ranks[chip]));
}

static tt_status pack(cli_call *call, const tt_transport *ranks, parcel *head, tt_text *file) {
    TT_TRY(tt_cut_program(call->program, ranks->count, &head->cut));
    TT_TRY(tt_program_encode(call->program, file));
    add_json(call, &head->cut);
    head->bytes = file->size;
    return TT_OK;
}

static tt_status hand_over(cli_call *call, const tt_transport *ranks, parcel *head, tt_text *file) {
    TT_TRY(tt_ranks_agree(ranks, ranks->rank ? TT_OK : pack(call, ranks, head, file)));
    tt_ranks_wait(ranks, ranks->broadcast(0, head, sizeof *head));
    if (ranks->rank)
        file->data = malloc(head->bytes);
    TT_TRY(tt_ranks_agree(ranks, file->data ? TT_OK : tt_no_memory()));
    _Static_assert((size_t)TT_MOST_PROGRAM_BYTES <= TT_MOST_MESSAGE_BYTES, "a program is one message");
    tt_ranks_wait(ranks, ranks->broadcast(0, file->data, head->bytes));
    return tt_ranks_agree(
        ranks,
        ranks->rank ? tt_program_parse(file->data, head->bytes, "the program from rank 0", &call->program) : TT_OK);
}

tt_status cli_share_program(cli_call *call, const tt_transport *ranks, tt_share **share) {
    parcel head = {0};
    tt_text file = {0};
    tt_order_all(ranks, TT_ORDER_LOAD);
    tt_status status = hand_over(call, ranks, &head, &file);
    tt_text_free(&file);
    TT_TRY(status);
    return tt_ranks_agree(ranks, tt_share_create(ranks, call->program, &head.cut, &call->arena, share));
}
