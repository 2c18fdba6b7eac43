/* The driver of weir_core, in C99 that needs no library. One thread at a time may use a core.
 *
 * A call that fails returns a negative weir_core_error, and leaves a sentence that names the cause in `error`. */
#ifndef WEIR_CORE_DRIVER_H
#define WEIR_CORE_DRIVER_H

#include <stddef.h>
#include <stdint.h>

#include "weir_core.h"

#ifdef __cplusplus
extern "C" {
#endif

enum weir_core_error {
    /* An argument is wrong. Nothing has been written. */
    WEIR_CORE_BAD_VALUE = -1,
    /* The core is not this export's, or has not taken a write. Open or load it again. */
    WEIR_CORE_BAD_ACCESS = -2,
    /* This export has too little storage, or too few ports, classes, LIDs or members. Nothing has been written. */
    WEIR_CORE_NO_ROOM = -3
};

/* A set of ports has a bit for each. One of several is an ECMP group. */
#define WEIR_CORE_PORT(number) ((uint32_t)1 << (number))

/* Access to the 32-bit registers, by byte address. */
struct weir_core_bus {
    uint32_t (*read)(void *context, uint32_t address);
    /* Returns 0, unless it knows that the write was refused. The driver also reads each setting back. */
    int (*write)(void *context, uint32_t address, uint32_t value);
    void *context;
};

struct weir_core_port {
    uint32_t rate_mbps;
    /* The cable's length, at 5 ns a metre. */
    uint32_t cable_m;
    /* The delay to the peer, one way, or 0 for that of cable_m. */
    uint32_t delay_ns;
    /* The marking curve. A threshold of 0 follows from the storage, so that marks come before pauses. */
    uint32_t ecn_kmin_bytes;
    uint32_t ecn_kmax_bytes;
    uint32_t ecn_pmax_ppm;
};

struct weir_core_config {
    uint32_t clock_hz;
    /* The longest frame, in bytes without FCS: a host's MTU and 14, or 18 with a VLAN tag. */
    uint32_t max_frame;
    /* A bit for each priority that has PFC. */
    uint32_t lossless_priorities;
    uint32_t control_priority;
    /* Of the ECMP hash and of the marks. Give each switch of a fabric its own. */
    uint32_t seed;
    /* The source of PFC frames. */
    uint8_t mac[6];
    /* Not 0: no frame is marked. */
    int without_ecn;
    /* Not 0: data frames draw ENCC's notices. */
    int with_encc;
    /* For ENCC: the fabric's shortest round trip, and the QPs' usual path MTU in bytes. */
    uint32_t round_trip_ns;
    uint32_t path_mtu;
    /* Not 0: Dart's short messages are deflected round long queues. */
    int with_deflection;
    struct weir_core_port ports[WEIR_CORE_EXPORT_PORTS];
};

/* Give one of ipv4, ipv6 and lid. Addresses are in network order, and their last two bytes are their LID. */
struct weir_core_route {
    uint8_t ipv4[4];
    uint8_t ipv6[16];
    uint32_t lid;
    /* WEIR_CORE_PORT values, joined by |. */
    uint32_t ports;
};

/* One core. Its fields may be read, but only the driver writes them. */
struct weir_core {
    char error[200];
    /* The core's tables, which cannot be read back, and how many routes lead to each member. */
    uint32_t lid_count;
    uint32_t routes[WEIR_CORE_EXPORT_LIDS];
    uint8_t members[WEIR_CORE_EXPORT_MEMBERS];
    uint32_t groups[WEIR_CORE_EXPORT_MEMBERS];
    uint32_t member_users[WEIR_CORE_EXPORT_MEMBERS];
    struct weir_core_bus bus;
    /* The line of a text that is being read, or 0. */
    uint32_t line;
    int is_open;
    int status;
};

/* 322.265625 MHz, and ports of 100 Gb/s with 50 m of cable. Its frames and lossless priorities are those of the reset
 * values, so it fits every export. ECN is on, and ENCC and deflection are off. */
struct weir_core_config weir_core_default_config(void);

/* Either of these two sets up the whole switch, which drops frames meanwhile. Call one first. If it fails, only they
 * work, though a switch to which nothing has been written goes on as it was. */
int weir_core_open(struct weir_core *core, const struct weir_core_bus *bus, const struct weir_core_config *config,
                   const struct weir_core_route *routes, size_t route_count);
/* Loads the section for `guid` of a registers.txt. One that holds only tables leaves the settings as they are. */
int weir_core_load(struct weir_core *core, const struct weir_core_bus *bus, const char *text, size_t length,
                   uint64_t guid);

/* Adds or changes the route of every address that ends in `lid`, or removes it if `ports` is 0. Frames may flow. */
int weir_core_set_route(struct weir_core *core, uint32_t lid, uint32_t ports);

/* Read any register, or write a setting in its own unit, by name: one that all ports share, or one of a port. */
int weir_core_get(struct weir_core *core, const char *name, uint32_t *value);
int weir_core_set(struct weir_core *core, const char *name, uint32_t value);
int weir_core_port_get(struct weir_core *core, uint32_t port, const char *name, uint32_t *value);
int weir_core_port_set(struct weir_core *core, uint32_t port, const char *name, uint32_t value);
/* The names of a port's counters, from 0. Beyond the last it is a null pointer. */
const char *weir_core_counter_name(unsigned number);

#ifdef __cplusplus
}
#endif

#endif
