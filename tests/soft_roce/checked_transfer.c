/* checked_transfer [SERVER]: the client WRITEs random blocks and READs each back, many at a time on one QP. Then it
 * SENDs them all. Both ends compare every byte. */
#include <rdma/rdma_verbs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MUST(holds) ((holds) ? (void)0 : (printf("failed: %s\n", #holds), exit(1)))

enum { BLOCKS = 32, BLOCK = 30001, READS = 8 };

/* The server's `copy` is written, and the client's is read into. */
static struct {
    char original[BLOCKS][BLOCK], copy[BLOCKS][BLOCK], sent[BLOCKS][BLOCK];
} memory;

struct target {
    uint64_t address;
    uint32_t key;
};

static struct ibv_mr *prepare(struct rdma_cm_id *id) {
    /* 4.096 us x 2^18 is about a second, since the simulation is slow. */
    uint8_t timeout = 18;
    int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;
    struct ibv_mr *region = ibv_reg_mr(id->pd, &memory, sizeof memory, access);
    MUST(region && !rdma_set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT, &timeout, sizeof timeout));
    return region;
}

static void serve(struct rdma_cm_id *listener, struct rdma_conn_param *connection) {
    struct rdma_cm_id *id;
    struct rdma_cm_event *disconnection;
    struct ibv_wc done;
    MUST(!rdma_listen(listener, 1) && !rdma_get_request(listener, &id));
    struct ibv_mr *region = prepare(id);
    struct target target = {(uintptr_t)memory.copy, region->rkey};
    connection->private_data = &target;
    connection->private_data_len = sizeof target;
    MUST(!rdma_post_recv(id, NULL, memory.sent, sizeof memory.sent, region) && !rdma_accept(id, connection));
    MUST(rdma_get_recv_comp(id, &done) == 1 && done.status == IBV_WC_SUCCESS);
    MUST(!memcmp(memory.sent, memory.original, sizeof memory.original));
    /* The last ACK may yet be lost. */
    MUST(!rdma_get_cm_event(id->channel, &disconnection) && disconnection->event == RDMA_CM_EVENT_DISCONNECTED);
}

static void request(struct rdma_cm_id *id, struct rdma_conn_param *connection) {
    struct ibv_mr *region = prepare(id);
    struct target target;
    struct ibv_wc done;
    MUST(!rdma_connect(id, connection));
    memcpy(&target, id->event->param.conn.private_data, sizeof target);
    for (int block = 0; block < BLOCKS; block++, target.address += BLOCK) {
        MUST(!rdma_post_write(id, NULL, memory.original[block], BLOCK, region, 0, target.address, target.key));
        MUST(!rdma_post_read(id, NULL, memory.copy[block], BLOCK, region, 0, target.address, target.key));
    }
    MUST(!rdma_post_send(id, NULL, memory.original, sizeof memory.original, region, 0));
    for (int left = 2 * BLOCKS + 1; left; left--)
        MUST(rdma_get_send_comp(id, &done) == 1 && done.status == IBV_WC_SUCCESS);
    MUST(!rdma_disconnect(id));
}

int main(int count, char **arguments) {
    int is_server = count == 1;
    struct rdma_addrinfo hints = {.ai_flags = is_server ? RAI_PASSIVE : 0, .ai_port_space = RDMA_PS_TCP}, *address;
    struct ibv_qp_init_attr qp = {.cap = {2 * BLOCKS + 1, 1, 1, 1, 0}, .sq_sig_all = 1};
    struct rdma_conn_param connection = {.responder_resources = READS, .initiator_depth = READS, .retry_count = 7};
    struct rdma_cm_id *id;
    for (int block = 0; block < BLOCKS; block++)
        for (int byte = 0; byte < BLOCK; byte++) memory.original[block][byte] = (char)random();
    MUST(!rdma_getaddrinfo(is_server ? "0.0.0.0" : arguments[1], "7471", &hints, &address));
    MUST(!rdma_create_ep(&id, address, NULL, &qp));
    (is_server ? serve : request)(id, &connection);
    MUST(!memcmp(memory.copy, memory.original, sizeof memory.original));
    puts("the payload is right");
    return 0;
}
