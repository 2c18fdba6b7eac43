/* The driver of weir_core, in C99 that needs no library. One thread at a time may use a core.
 *
 * A call that fails returns a negative weir_core_error, and leaves a sentence that names the cause in `error`. */
#ifndef WEIR_CORE_DRIVER_H
#define WEIR_CORE_DRIVER_H

#include <stdint.h>

#include "weir_core.h"

#ifdef __cplusplus
extern "C" {
#endif

enum weir_core_error {
    /* An argument is wrong. Nothing has changed. */
    WEIR_CORE_BAD_VALUE = -1,
    /* The core is not this export's, or has not taken a write. Open it again. */
    WEIR_CORE_BAD_ACCESS = -2,
    /* The core has no free QP, or no room to list this one. Nothing has changed. */
    WEIR_CORE_NO_ROOM = -3
};

/* The priority that stands for a QP's DSCP >> 3. */
#define WEIR_CORE_PRIORITY_OF_DSCP UINT32_MAX

/* Access to the 32-bit registers, by byte address. */
struct weir_core_bus {
    uint32_t (*read)(void *context, uint32_t address);
    /* Returns 0, unless it knows that the write was refused. The driver also reads each value back. */
    int (*write)(void *context, uint32_t address, uint32_t value);
    void *context;
};

/* Addresses are in network order. One of all zeros is absent. */
struct weir_core_port {
    uint32_t clock_hz;
    uint32_t line_rate_mbps;
    uint8_t mac[6];
    uint8_t ipv4[4];
    uint8_t ipv6[16];
    /* The VLAN of CNPs and counts, or 0 for no tag. */
    uint32_t vlan;
    /* The fabric's shortest round trip, for ENCC and Dart. */
    uint32_t round_trip_ns;
    /* The engine's shortest retransmission timeout, or 0 for the core's own defaults. */
    uint32_t timeout_us;
    /* Not 0: the fabric drops packets, and does not pause. */
    int without_pfc;
};

struct weir_core_qp {
    /* A WEIR_CORE_ALGORITHM_ value. */
    uint32_t algorithm;
    uint32_t local_qpn;
    uint32_t peer_qpn;
    /* The next hop's. */
    uint8_t peer_mac[6];
    /* Give one of these two. */
    uint8_t peer_ipv4[4];
    uint8_t peer_ipv6[16];
    /* The path MTU, in bytes. */
    uint32_t mtu;
    uint32_t dscp;
    /* Give it if the frames have a VLAN tag with another priority than their DSCP's. */
    uint32_t priority;
    /* The fixed rate, or the algorithm's highest; 0 for the line rate. */
    uint32_t rate_mbps;
    /* 0 for none. ENCC and Dart set their own. */
    uint32_t window_bytes;
    /* That of the QP's idle path, or 0 for the port's. */
    uint32_t round_trip_ns;
};

/* One core. Its fields may be read, but only the driver writes them. */
struct weir_core {
    char error[160];
    struct weir_core_port port;
    /* By index. A free one is closed. */
    struct weir_core_qp qps[WEIR_CORE_EXPORT_QPS];
    /* Each QP's qp_peer_index, and how many QPs have each such number. */
    uint16_t peer_indices[WEIR_CORE_EXPORT_QPS];
    uint16_t peer_users[WEIR_CORE_EXPORT_QPS];
    struct weir_core_bus bus;
    int is_open;
    int status;
};

/* 322.265625 MHz, 100 Gb/s, a round trip of 5 us and PFC. It lacks the addresses. */
struct weir_core_port weir_core_default_port(void);
/* DCQCN, an MTU of 1024 and DSCP 24. It lacks the numbers and the addresses. */
struct weir_core_qp weir_core_default_qp(void);

/* Closes all QPs, gives every setting its reset value, and sets up the port. Call it first. */
int weir_core_open(struct weir_core *core, const struct weir_core_bus *bus, const struct weir_core_port *port);

/* Returns the QP's index, which the calls below and the core's ports take. */
int weir_core_add_qp(struct weir_core *core, const struct weir_core_qp *qp);
/* The connection goes on. Its algorithm restarts, unless only addresses change. */
int weir_core_change_qp(struct weir_core *core, int index, const struct weir_core_qp *qp);
int weir_core_choose_algorithm(struct weir_core *core, int index, uint32_t algorithm);
int weir_core_remove_qp(struct weir_core *core, int index);
/* The rate that the QP is paced at now. */
int weir_core_qp_rate(struct weir_core *core, int index, uint32_t *rate_mbps);

/* Reads a counter, or any other register, by its name. */
int weir_core_get(struct weir_core *core, const char *name, uint32_t *value);
/* Writes a setting in the register's own unit. Those whose names begin with qp_ are the driver's. */
int weir_core_set(struct weir_core *core, const char *name, uint32_t value);
/* The counters' names, from 0. Beyond the last it is a null pointer. */
const char *weir_core_counter_name(unsigned number);

#ifdef __cplusplus
}
#endif

#endif
