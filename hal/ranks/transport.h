/* All that the ranks of a job ask of MPI. hal/ranks/mpi/ implements it, in a module of its own. */
#ifndef TT_HAL_RANKS_TRANSPORT_H
#define TT_HAL_RANKS_TRANSPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TT_MOST_MESSAGE_BYTES = 1 << 30 };

/* Messages from one rank to another with one tag arrive in order. */
typedef enum tt_tag { TT_TAG_ORDER, TT_TAG_MEMORY, TT_TAG_LINKS } tt_tag;

/* An operation that is under way. Its memory is in use until it is done. */
typedef struct tt_pending {
    void *handle;
} tt_pending;

/* Any thread may call, but only one at a time. No call waits for another rank, but for `cancel` and `close`. A failure
 * of the transport itself ends the job. */
typedef struct tt_transport {
    uint32_t rank, count;
    tt_pending (*send)(uint32_t to, tt_tag tag, const void *bytes, size_t size);
    tt_pending (*receive)(uint32_t from, tt_tag tag, void *bytes, size_t most);
    /* Every rank starts these two in the same order. */
    tt_pending (*broadcast)(uint32_t from, void *bytes, size_t size);
    tt_pending (*sum)(uint64_t *values, size_t count);
    /* `size` is for the bytes that a receive brought, or NULL. */
    bool (*is_done)(tt_pending *request, size_t *size);
    void (*cancel)(tt_pending *receive);
    void (*close)(void);
} tt_transport;

/* The module's one symbol. It joins the job, once in a process. False if MPI cannot be called from several threads. */
__attribute__((visibility("default"))) bool tt_transport_open(tt_transport *transport);

#endif
