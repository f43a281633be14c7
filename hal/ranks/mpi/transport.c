/* The only file that sees MPI. */
#include "hal/ranks/transport.h"

#include <mpi.h>

_Static_assert(sizeof(MPI_Request) <= sizeof(tt_pending), "a request holds MPI's own");

static MPI_Request *handle_of(tt_pending *request) {
    return (MPI_Request *)&request->handle;
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it cannot follow a request out of a function. */

static tt_pending start_send(uint32_t to, tt_tag tag, const void *bytes, size_t size) {
    tt_pending request = {0};
    MPI_Isend(bytes, (int)size, MPI_BYTE, (int)to, (int)tag, MPI_COMM_WORLD, handle_of(&request));
    return request;
}

static tt_pending start_receive(uint32_t from, tt_tag tag, void *bytes, size_t most) {
    tt_pending request = {0};
    MPI_Irecv(bytes, (int)most, MPI_BYTE, (int)from, (int)tag, MPI_COMM_WORLD, handle_of(&request));
    return request;
}

static tt_pending start_broadcast(uint32_t from, void *bytes, size_t size) {
    tt_pending request = {0};
    MPI_Ibcast(bytes, (int)size, MPI_BYTE, (int)from, MPI_COMM_WORLD, handle_of(&request));
    return request;
}

static tt_pending start_sum(uint64_t *values, size_t count) {
    tt_pending request = {0};
    MPI_Iallreduce(MPI_IN_PLACE, values, (int)count, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD, handle_of(&request));
    return request;
}

static bool is_done(tt_pending *request, size_t *size) {
    MPI_Status status;
    int done = 0, bytes = 0;
    MPI_Test(handle_of(request), &done, &status);
    if (done && size) {
        MPI_Get_count(&status, MPI_BYTE, &bytes);
        *size = (size_t)bytes;
    }
    return done;
}

static void cancel(tt_pending *receive) {
    MPI_Cancel(handle_of(receive));
    MPI_Wait(handle_of(receive), MPI_STATUS_IGNORE);
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

static void leave(void) {
    MPI_Finalize();
}

bool tt_transport_open(tt_transport *transport) {
    int threading = 0, rank = 0, count = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    *transport = (tt_transport){.rank = (uint32_t)rank,
                                .count = (uint32_t)count,
                                .send = start_send,
                                .receive = start_receive,
                                .broadcast = start_broadcast,
                                .sum = start_sum,
                                .is_done = is_done,
                                .cancel = cancel,
                                .close = leave};
    return threading >= MPI_THREAD_SERIALIZED;
}
