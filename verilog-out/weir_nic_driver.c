/* Made by `weir export`. */
#include "weir_nic_driver.h"

#include <stdarg.h>
#include <stddef.h>

#define REG(name) WEIR_NIC_##name
#define COUNT(array) (sizeof(array) / sizeof *(array))

enum kind { SETTING, STATUS, COUNTER };

struct reg {
    const char *name;
    uint32_t address;
    enum kind kind;
    uint32_t reset_value, least, most;
};

#define RANGE(name) REG(name##_RESET_VALUE), REG(name##_LEAST), REG(name##_MOST)

static const struct reg registers[] = {
    {"identity", REG(IDENTITY), STATUS, 0, 0, 0},
    {"qp_capacity", REG(QP_CAPACITY), STATUS, 0, 0, 0},
    {"ready", REG(READY), STATUS, 0, 0, 0},
    {"paused", REG(PAUSED), STATUS, 0, 0, 0},
    {"watch_rate", REG(WATCH_RATE), STATUS, 0, 0, 0},
    {"watch_alpha", REG(WATCH_ALPHA), STATUS, 0, 0, 0},
    {"dart_senders", REG(DART_SENDERS), STATUS, 0, 0, 0},
    {"dart_congestion", REG(DART_CONGESTION), STATUS, 0, 0, 0},
    {"algorithms", REG(ALGORITHMS), STATUS, 0, 0, 0},
    {"capped", REG(CAPPED), STATUS, 0, 0, 0},
    {"watch_backlog", REG(WATCH_BACKLOG), STATUS, 0, 0, 0},
    {"watch_responses", REG(WATCH_RESPONSES), STATUS, 0, 0, 0},
    {"watch_in_flight", REG(WATCH_IN_FLIGHT), STATUS, 0, 0, 0},
    {"watch_window", REG(WATCH_WINDOW), STATUS, 0, 0, 0},
    {"watch_unanswered", REG(WATCH_UNANSWERED), STATUS, 0, 0, 0},
    {"watch_effective_rate", REG(WATCH_EFFECTIVE_RATE), STATUS, 0, 0, 0},
    {"clock_period", REG(CLOCK_PERIOD), SETTING, RANGE(CLOCK_PERIOD)},
    {"line_rate", REG(LINE_RATE), SETTING, RANGE(LINE_RATE)},
    {"mac_high", REG(MAC_HIGH), SETTING, RANGE(MAC_HIGH)},
    {"mac_low", REG(MAC_LOW), SETTING, RANGE(MAC_LOW)},
    {"ip_address", REG(IP_ADDRESS), SETTING, RANGE(IP_ADDRESS)},
    {"qpn_base", REG(QPN_BASE), SETTING, RANGE(QPN_BASE)},
    {"qp_count", REG(QP_COUNT), SETTING, RANGE(QP_COUNT)},
    {"max_frame", REG(MAX_FRAME), SETTING, RANGE(MAX_FRAME)},
    {"pfc_enable", REG(PFC_ENABLE), SETTING, RANGE(PFC_ENABLE)},
    {"watch_qp", REG(WATCH_QP), SETTING, RANGE(WATCH_QP)},
    {"global_pause_enable", REG(GLOBAL_PAUSE_ENABLE), SETTING, RANGE(GLOBAL_PAUSE_ENABLE)},
    {"ipv6_address_0", REG(IPV6_ADDRESS_0), SETTING, RANGE(IPV6_ADDRESS_0)},
    {"ipv6_address_1", REG(IPV6_ADDRESS_1), SETTING, RANGE(IPV6_ADDRESS_1)},
    {"ipv6_address_2", REG(IPV6_ADDRESS_2), SETTING, RANGE(IPV6_ADDRESS_2)},
    {"ipv6_address_3", REG(IPV6_ADDRESS_3), SETTING, RANGE(IPV6_ADDRESS_3)},
    {"packet_overhead", REG(PACKET_OVERHEAD), SETTING, RANGE(PACKET_OVERHEAD)},
    {"grant_cap", REG(GRANT_CAP), SETTING, RANGE(GRANT_CAP)},
    {"pacer_slack", REG(PACER_SLACK), SETTING, RANGE(PACER_SLACK)},
    {"packet_overhead_ipv6", REG(PACKET_OVERHEAD_IPV6), SETTING, RANGE(PACKET_OVERHEAD_IPV6)},
    {"min_time_between_cnps", REG(MIN_TIME_BETWEEN_CNPS), SETTING, RANGE(MIN_TIME_BETWEEN_CNPS)},
    {"cnp_deferred", REG(CNP_DEFERRED), SETTING, RANGE(CNP_DEFERRED)},
    {"cnp_dscp", REG(CNP_DSCP), SETTING, RANGE(CNP_DSCP)},
    {"cnp_802p_prio", REG(CNP_802P_PRIO), SETTING, RANGE(CNP_802P_PRIO)},
    {"cnp_tagged", REG(CNP_TAGGED), SETTING, RANGE(CNP_TAGGED)},
    {"cnp_vlan", REG(CNP_VLAN), SETTING, RANGE(CNP_VLAN)},
    {"dcqcn_paper", REG(DCQCN_PAPER), SETTING, RANGE(DCQCN_PAPER)},
    {"rpg_time_reset", REG(RPG_TIME_RESET), SETTING, RANGE(RPG_TIME_RESET)},
    {"rpg_byte_reset", REG(RPG_BYTE_RESET), SETTING, RANGE(RPG_BYTE_RESET)},
    {"rpg_threshold", REG(RPG_THRESHOLD), SETTING, RANGE(RPG_THRESHOLD)},
    {"rpg_ai_rate", REG(RPG_AI_RATE), SETTING, RANGE(RPG_AI_RATE)},
    {"rpg_hai_rate", REG(RPG_HAI_RATE), SETTING, RANGE(RPG_HAI_RATE)},
    {"rpg_gd", REG(RPG_GD), SETTING, RANGE(RPG_GD)},
    {"rpg_min_dec_fac", REG(RPG_MIN_DEC_FAC), SETTING, RANGE(RPG_MIN_DEC_FAC)},
    {"rpg_min_rate", REG(RPG_MIN_RATE), SETTING, RANGE(RPG_MIN_RATE)},
    {"dce_tcp_g", REG(DCE_TCP_G), SETTING, RANGE(DCE_TCP_G)},
    {"dce_tcp_rtt", REG(DCE_TCP_RTT), SETTING, RANGE(DCE_TCP_RTT)},
    {"initial_alpha_value", REG(INITIAL_ALPHA_VALUE), SETTING, RANGE(INITIAL_ALPHA_VALUE)},
    {"rate_to_set_on_first_cnp", REG(RATE_TO_SET_ON_FIRST_CNP), SETTING, RANGE(RATE_TO_SET_ON_FIRST_CNP)},
    {"rate_reduce_monitor_period", REG(RATE_REDUCE_MONITOR_PERIOD), SETTING, RANGE(RATE_REDUCE_MONITOR_PERIOD)},
    {"clamp_tgt_rate", REG(CLAMP_TGT_RATE), SETTING, RANGE(CLAMP_TGT_RATE)},
    {"clamp_tgt_rate_after_time_inc", REG(CLAMP_TGT_RATE_AFTER_TIME_INC), SETTING, RANGE(CLAMP_TGT_RATE_AFTER_TIME_INC)},
    {"slow_restart_period", REG(SLOW_RESTART_PERIOD), SETTING, RANGE(SLOW_RESTART_PERIOD)},
    {"roce_slow_restart_en", REG(ROCE_SLOW_RESTART_EN), SETTING, RANGE(ROCE_SLOW_RESTART_EN)},
    {"cnp_on_out_of_sequence", REG(CNP_ON_OUT_OF_SEQUENCE), SETTING, RANGE(CNP_ON_OUT_OF_SEQUENCE)},
    {"roce_adp_retrans_en", REG(ROCE_ADP_RETRANS_EN), SETTING, RANGE(ROCE_ADP_RETRANS_EN)},
    {"adp_retrans_min", REG(ADP_RETRANS_MIN), SETTING, RANGE(ADP_RETRANS_MIN)},
    {"adp_retrans_max", REG(ADP_RETRANS_MAX), SETTING, RANGE(ADP_RETRANS_MAX)},
    {"encc_round_trip", REG(ENCC_ROUND_TRIP), SETTING, RANGE(ENCC_ROUND_TRIP)},
    {"encc_pull_shift", REG(ENCC_PULL_SHIFT), SETTING, RANGE(ENCC_PULL_SHIFT)},
    {"encc_quiet_rounds", REG(ENCC_QUIET_ROUNDS), SETTING, RANGE(ENCC_QUIET_ROUNDS)},
    {"encc_spacing", REG(ENCC_SPACING), SETTING, RANGE(ENCC_SPACING)},
    {"qp_algorithm", REG(QP_ALGORITHM), SETTING, RANGE(QP_ALGORITHM)},
    {"qp_rate", REG(QP_RATE), SETTING, RANGE(QP_RATE)},
    {"qp_window", REG(QP_WINDOW), SETTING, RANGE(QP_WINDOW)},
    {"qp_mtu", REG(QP_MTU), SETTING, RANGE(QP_MTU)},
    {"qp_priority", REG(QP_PRIORITY), SETTING, RANGE(QP_PRIORITY)},
    {"qp_peer_mac_high", REG(QP_PEER_MAC_HIGH), SETTING, RANGE(QP_PEER_MAC_HIGH)},
    {"qp_peer_mac_low", REG(QP_PEER_MAC_LOW), SETTING, RANGE(QP_PEER_MAC_LOW)},
    {"qp_peer_ip", REG(QP_PEER_IP), SETTING, RANGE(QP_PEER_IP)},
    {"qp_peer_qpn", REG(QP_PEER_QPN), SETTING, RANGE(QP_PEER_QPN)},
    {"qp_peer_index", REG(QP_PEER_INDEX), SETTING, RANGE(QP_PEER_INDEX)},
    {"qp_ipv6", REG(QP_IPV6), SETTING, RANGE(QP_IPV6)},
    {"qp_round_trip", REG(QP_ROUND_TRIP), SETTING, RANGE(QP_ROUND_TRIP)},
    {"qp_peer_ipv6_0", REG(QP_PEER_IPV6_0), SETTING, RANGE(QP_PEER_IPV6_0)},
    {"qp_peer_ipv6_1", REG(QP_PEER_IPV6_1), SETTING, RANGE(QP_PEER_IPV6_1)},
    {"qp_peer_ipv6_2", REG(QP_PEER_IPV6_2), SETTING, RANGE(QP_PEER_IPV6_2)},
    {"qp_peer_ipv6_3", REG(QP_PEER_IPV6_3), SETTING, RANGE(QP_PEER_IPV6_3)},
    {"qp_local_qpn", REG(QP_LOCAL_QPN), SETTING, RANGE(QP_LOCAL_QPN)},
    {"qp_load", REG(QP_LOAD), SETTING, RANGE(QP_LOAD)},
    {"dart_round_trip", REG(DART_ROUND_TRIP), SETTING, RANGE(DART_ROUND_TRIP)},
    {"dart_linger", REG(DART_LINGER), SETTING, RANGE(DART_LINGER)},
    {"dart_ageing", REG(DART_AGEING), SETTING, RANGE(DART_AGEING)},
    {"dart_spacing", REG(DART_SPACING), SETTING, RANGE(DART_SPACING)},
    {"dart_refresh", REG(DART_REFRESH), SETTING, RANGE(DART_REFRESH)},
    {"dart_drain_shift", REG(DART_DRAIN_SHIFT), SETTING, RANGE(DART_DRAIN_SHIFT)},
    {"dart_probe", REG(DART_PROBE), SETTING, RANGE(DART_PROBE)},
    {"dart_full_bytes", REG(DART_FULL_BYTES), SETTING, RANGE(DART_FULL_BYTES)},
    {"dart_hold", REG(DART_HOLD), SETTING, RANGE(DART_HOLD)},
    {"dart_spacing_per_qp", REG(DART_SPACING_PER_QP), SETTING, RANGE(DART_SPACING_PER_QP)},
    {"dart_settling", REG(DART_SETTLING), SETTING, RANGE(DART_SETTLING)},
    {"qp_update", REG(QP_UPDATE), SETTING, RANGE(QP_UPDATE)},
    {"qp_flush", REG(QP_FLUSH), SETTING, RANGE(QP_FLUSH)},
    {"rx_frames", REG(RX_FRAMES), COUNTER, 0, 0, 0},
    {"rx_errored", REG(RX_ERRORED), COUNTER, 0, 0, 0},
    {"rx_truncated", REG(RX_TRUNCATED), COUNTER, 0, 0, 0},
    {"rx_oversized", REG(RX_OVERSIZED), COUNTER, 0, 0, 0},
    {"rx_not_roce", REG(RX_NOT_ROCE), COUNTER, 0, 0, 0},
    {"rx_unknown_destination", REG(RX_UNKNOWN_DESTINATION), COUNTER, 0, 0, 0},
    {"rx_pause", REG(RX_PAUSE), COUNTER, 0, 0, 0},
    {"rx_icrc_errors", REG(RX_ICRC_ERRORS), COUNTER, 0, 0, 0},
    {"rx_unknown_qp", REG(RX_UNKNOWN_QP), COUNTER, 0, 0, 0},
    {"rp_cnp_handled", REG(RP_CNP_HANDLED), COUNTER, 0, 0, 0},
    {"rp_cnp_ignored", REG(RP_CNP_IGNORED), COUNTER, 0, 0, 0},
    {"rp_cnp_coalesced", REG(RP_CNP_COALESCED), COUNTER, 0, 0, 0},
    {"np_ecn_marked_roce_packets", REG(NP_ECN_MARKED_ROCE_PACKETS), COUNTER, 0, 0, 0},
    {"np_cnp_sent", REG(NP_CNP_SENT), COUNTER, 0, 0, 0},
    {"grants", REG(GRANTS), COUNTER, 0, 0, 0},
    {"transport_unknown_qp", REG(TRANSPORT_UNKNOWN_QP), COUNTER, 0, 0, 0},
    {"local_ack_timeout_err", REG(LOCAL_ACK_TIMEOUT_ERR), COUNTER, 0, 0, 0},
    {"packet_seq_err", REG(PACKET_SEQ_ERR), COUNTER, 0, 0, 0},
    {"tx_frames", REG(TX_FRAMES), COUNTER, 0, 0, 0},
    {"tx_errored", REG(TX_ERRORED), COUNTER, 0, 0, 0},
    {"tx_oversized", REG(TX_OVERSIZED), COUNTER, 0, 0, 0},
    {"out_of_sequence", REG(OUT_OF_SEQUENCE), COUNTER, 0, 0, 0},
    {"roce_slow_restart", REG(ROCE_SLOW_RESTART), COUNTER, 0, 0, 0},
    {"roce_slow_restart_trans", REG(ROCE_SLOW_RESTART_TRANS), COUNTER, 0, 0, 0},
    {"roce_slow_restart_cnps", REG(ROCE_SLOW_RESTART_CNPS), COUNTER, 0, 0, 0},
    {"roce_adp_retrans", REG(ROCE_ADP_RETRANS), COUNTER, 0, 0, 0},
    {"roce_adp_retrans_to", REG(ROCE_ADP_RETRANS_TO), COUNTER, 0, 0, 0},
    {"encc_notices_obeyed", REG(ENCC_NOTICES_OBEYED), COUNTER, 0, 0, 0},
    {"encc_notices_ignored", REG(ENCC_NOTICES_IGNORED), COUNTER, 0, 0, 0},
    {"directory_overflows", REG(DIRECTORY_OVERFLOWS), COUNTER, 0, 0, 0},
    {"dart_counts_obeyed", REG(DART_COUNTS_OBEYED), COUNTER, 0, 0, 0},
    {"dart_counts_ignored", REG(DART_COUNTS_IGNORED), COUNTER, 0, 0, 0},
    {"dart_counts_sent", REG(DART_COUNTS_SENT), COUNTER, 0, 0, 0},
    {"dart_marks_withheld", REG(DART_MARKS_WITHHELD), COUNTER, 0, 0, 0},
    {"dart_fallbacks", REG(DART_FALLBACKS), COUNTER, 0, 0, 0},
    {"rx_not_from_peer", REG(RX_NOT_FROM_PEER), COUNTER, 0, 0, 0},
    {"transport_surplus_answers", REG(TRANSPORT_SURPLUS_ANSWERS), COUNTER, 0, 0, 0},
};

/* The core's times are in ticks, and its rates in steps, of 1/16 us and 1/16 Mb/s. */
enum { SIXTEENTHS = 16 };
/* Whether a QP's algorithm is in one of the export's sets. */
#define IS_UNDER(qp, set) ((qp).algorithm < 32 && (REG(EXPORT_##set) >> (qp).algorithm & 1))

/* ENCC's round trip is a whole number of this many ticks. */
enum { ENCC_STEPS = 8 };
/* The line rate that the reset values of DCQCN's steps were chosen for. */
enum { DCQCN_RATE_MBPS = 25000 };
/* Slow restart's steps are at least as far apart as the link takes for so many bits, up to so many us. */
enum { STEP_QUEUE_BITS = 1600000, LONGEST_STEP_US = 64 };
enum { LEAST_MTU = 256 };

/* Errors. A call keeps its first, and then writes no more, so the steps of a call need no checks between them. */

static char *append(char *at, const char *end, const char *text) {
    while (*text && at < end) *at++ = *text++;
    return at;
}

/* The format knows %s, and %u for a uint32_t. */
static void fail(struct weir_nic *core, int status, const char *format, ...) {
    char *at = core->error, *end = at + sizeof core->error - 1;
    va_list arguments;
    if (core->status) return;
    core->status = status;
    va_start(arguments, format);
    for (; *format && at < end; format++) {
        if (*format != '%') {
            *at++ = *format;
        } else if (*++format == 's') {
            at = append(at, end, va_arg(arguments, const char *));
        } else {
            char digits[11] = {0}, *first = digits + 10;
            uint32_t number = va_arg(arguments, uint32_t);
            do *--first = (char)('0' + number % 10);
            while (number /= 10);
            at = append(at, end, first);
        }
    }
    va_end(arguments);
    *at = 0;
}

#define REQUIRE(core, holds, ...) ((holds) ? (void)0 : fail(core, WEIR_NIC_BAD_VALUE, __VA_ARGS__))

static void require_range(struct weir_nic *core, const char *name, uint32_t value, uint32_t least, uint32_t most) {
    REQUIRE(core, least <= value && value <= most, "%s is %u, but must be from %u to %u", name, value, least, most);
}

static int begin(struct weir_nic *core) {
    core->status = core->error[0] = 0;
    REQUIRE(core, core->is_open, "the core is not open");
    return core->status;
}

static int begin_with_qp(struct weir_nic *core, int index) {
    if (begin(core)) return core->status;
    REQUIRE(core, index >= 0, "index is negative");
    require_range(core, "index", (uint32_t)index, 0, REG(EXPORT_QPS) - 1);
    if (!core->status) REQUIRE(core, core->qps[index].algorithm, "index is %u, which no QP has", (uint32_t)index);
    return core->status;
}

/* Arithmetic and bytes. */

static uint64_t lesser(uint64_t a, uint64_t b) { return a < b ? a : b; }
static uint64_t greater(uint64_t a, uint64_t b) { return a > b ? a : b; }
static uint64_t divide_up(uint64_t a, uint64_t b) { return (a + b - 1) / b; }
static uint32_t ticks_of(uint64_t ns) { return (uint32_t)divide_up(ns * SIXTEENTHS, 1000); }
static uint32_t ns_of(uint32_t ticks) { return ticks * 1000 / SIXTEENTHS; }

static int same(const uint8_t *a, const uint8_t *b, size_t length) {
    while (length && *a++ == *b++) length--;
    return !length;
}

static const uint8_t zeros[16] = {0};
#define SAME(a, b) same(a, b, sizeof(a))
#define IS_GIVEN(address) (!SAME(address, zeros))

static uint32_t big_endian(const uint8_t *bytes, size_t length) {
    uint32_t value = 0;
    while (length--) value = value << 8 | *bytes++;
    return value;
}

/* What follows `start` in `text`, or a null pointer if it begins otherwise. */
static const char *after(const char *start, const char *text) {
    while (*start)
        if (*start++ != *text++) return NULL;
    return text;
}

/* Registers. */

static const struct reg *named(struct weir_nic *core, const char *name) {
    for (size_t i = 0; i < COUNT(registers); i++) {
        const char *rest = after(name, registers[i].name);
        if (rest && !*rest) return &registers[i];
    }
    fail(core, WEIR_NIC_BAD_VALUE, "no register is named %s", name);
    return NULL;
}

static uint32_t get(struct weir_nic *core, uint32_t address) { return core->bus.read(core->bus.context, address); }

/* A posted write has no response, so only reading back shows that it was refused. */
static void put(struct weir_nic *core, uint32_t address, uint32_t value) {
    const struct reg *reg = registers;
    if (core->status || (!core->bus.write(core->bus.context, address, value) && get(core, address) == value)) return;
    while (reg->address != address) reg++;
    fail(core, WEIR_NIC_BAD_ACCESS, "the core refused %u for %s", value, reg->name);
    core->is_open = 0;
}

/* For a value that the driver has worked out, and that may be cut to what its register takes. */
#define PUT_NEAREST(core, name, value) \
    put(core, REG(name), (uint32_t)lesser(greater(value, REG(name##_LEAST)), REG(name##_MOST)))

static void put_mac(struct weir_nic *core, uint32_t high, uint32_t low, const uint8_t *mac) {
    put(core, high, big_endian(mac, 2));
    put(core, low, big_endian(mac + 2, 4));
}

static void put_ipv6(struct weir_nic *core, uint32_t first, const uint8_t *address) {
    for (uint32_t byte = 0; byte < 16; byte += 4) put(core, first + byte, big_endian(address + byte, 4));
}

static void close_qp(struct weir_nic *core, uint32_t index) {
    put(core, REG(QP_ALGORITHM), REG(ALGORITHM_CLOSED));
    put(core, REG(QP_LOAD), index);
}

/* The port. */

struct weir_nic_port weir_nic_default_port(void) {
    struct weir_nic_port port = {322265625, REG(LINE_RATE_RESET_VALUE), {0}, {0}, {0}, 0, 0, 0, 0};
    port.round_trip_ns = ns_of(REG(DART_ROUND_TRIP_RESET_VALUE));
    return port;
}

/* From a clock's frequency in Hz to its clock_period, and back. */
static uint32_t reciprocal(uint32_t value) { return (uint32_t)((((uint64_t)1000000 << 32) + value / 2) / value); }

static void require_ipv6(struct weir_nic *core, const char *name, const uint8_t *address) {
    int is_mapped = same(address, zeros, 10) && big_endian(address + 10, 2) == 0xffff;
    REQUIRE(core, !is_mapped, "%s is the GID of an IPv4 address: give its last four bytes as such", name);
}

#ifdef WEIR_NIC_HOLD_LIMIT
/* A request and its answer may each be held, and must both fit in the timeout with a round trip. */
#define LEAST_TIMEOUT_US ((uint32_t)divide_up(REG(HOLD_LIMIT_LEAST) * 16, 7))

static void put_timeout(struct weir_nic *core) {
    if (core->port.timeout_us) PUT_NEAREST(core, HOLD_LIMIT, (uint64_t)core->port.timeout_us * 7 / 16);
}
#else
#define LEAST_TIMEOUT_US ((uint32_t)divide_up(4096u << REG(ADP_RETRANS_MIN_RESET_VALUE), 1000))

/* The least n for which 4.096 us x 2^n is at least so long. */
static uint32_t timeout_exponent(uint64_t ns) {
    uint32_t exponent = 0;
    while ((uint64_t)4096 << exponent < ns) exponent++;
    return exponent;
}

static void put_timeout(struct weir_nic *core) {
    const struct weir_nic_port *port = &core->port;
    uint64_t least = greater(timeout_exponent(2 * port->round_trip_ns), REG(ADP_RETRANS_MIN_RESET_VALUE));
    /* The microsecond allows for a timeout that was rounded up. */
    uint32_t most = port->timeout_us ? timeout_exponent((uint64_t)(port->timeout_us - 1) * 1000)
                                     : REG(ADP_RETRANS_MAX_RESET_VALUE);
    put(core, REG(ROCE_ADP_RETRANS_EN), port->without_pfc != 0);
    PUT_NEAREST(core, ADP_RETRANS_MIN, lesser(least, most));
    PUT_NEAREST(core, ADP_RETRANS_MAX, most);
}
#endif

static void check_port(struct weir_nic *core, const struct weir_nic_port *port) {
    uint32_t longest = ns_of(REG(QP_ROUND_TRIP_MOST) / ENCC_STEPS * ENCC_STEPS);
    require_range(core, "clock_hz", port->clock_hz, reciprocal(REG(CLOCK_PERIOD_MOST)),
                  reciprocal(REG(CLOCK_PERIOD_LEAST)));
    require_range(core, "line_rate_mbps", port->line_rate_mbps, REG(LINE_RATE_LEAST), REG(LINE_RATE_MOST));
    REQUIRE(core, IS_GIVEN(port->mac), "mac is missing");
    REQUIRE(core, IS_GIVEN(port->ipv4) || IS_GIVEN(port->ipv6), "ipv4 and ipv6 are both missing");
    require_ipv6(core, "ipv6", port->ipv6);
    require_range(core, "vlan", port->vlan, REG(CNP_VLAN_LEAST), REG(CNP_VLAN_MOST));
    require_range(core, "round_trip_ns", port->round_trip_ns, 1, longest);
    if (port->timeout_us) require_range(core, "timeout_us", port->timeout_us, LEAST_TIMEOUT_US, UINT32_MAX);
}

static void check_export(struct weir_nic *core, const char *name, uint32_t expected) {
    uint32_t found = get(core, named(core, name)->address);
    if (found == expected) return;
    fail(core, WEIR_NIC_BAD_ACCESS, "%s reads %u, but is %u in this driver's export", name, found, expected);
}

static void put_line_rate(struct weir_nic *core) {
    uint64_t rate = core->port.line_rate_mbps;
    put(core, REG(LINE_RATE), core->port.line_rate_mbps);
    PUT_NEAREST(core, RPG_AI_RATE, divide_up(REG(RPG_AI_RATE_RESET_VALUE) * rate, DCQCN_RATE_MBPS));
    PUT_NEAREST(core, RPG_HAI_RATE, divide_up(REG(RPG_HAI_RATE_RESET_VALUE) * rate, DCQCN_RATE_MBPS));
    PUT_NEAREST(core, SLOW_RESTART_PERIOD,
                greater(REG(SLOW_RESTART_PERIOD_RESET_VALUE), lesser(STEP_QUEUE_BITS / rate, LONGEST_STEP_US)));
}

static void put_port(struct weir_nic *core) {
    const struct weir_nic_port *port = &core->port;
    uint64_t cycles_to_wake = 32 + 8 * divide_up(REG(EXPORT_QPS), 256);
    uint64_t ticks_to_wake = divide_up(cycles_to_wake * SIXTEENTHS * 1000000, port->clock_hz);
    PUT_NEAREST(core, CLOCK_PERIOD, reciprocal(port->clock_hz));
    put_line_rate(core);
    PUT_NEAREST(core, PACER_SLACK, greater(ticks_to_wake, REG(PACER_SLACK_RESET_VALUE)));
    put_mac(core, REG(MAC_HIGH), REG(MAC_LOW), port->mac);
    put(core, REG(IP_ADDRESS), big_endian(port->ipv4, 4));
    put_ipv6(core, REG(IPV6_ADDRESS_0), port->ipv6);
    put(core, REG(CNP_TAGGED), port->vlan != 0);
    put(core, REG(CNP_VLAN), port->vlan);
    if (port->vlan) {
        put(core, REG(PACKET_OVERHEAD), REG(PACKET_OVERHEAD_RESET_VALUE) + 4);
        put(core, REG(PACKET_OVERHEAD_IPV6), REG(PACKET_OVERHEAD_IPV6_RESET_VALUE) + 4);
    }
#ifdef WEIR_NIC_ENCC_ROUND_TRIP
    PUT_NEAREST(core, ENCC_ROUND_TRIP, divide_up(ticks_of(port->round_trip_ns), ENCC_STEPS) * ENCC_STEPS);
#endif
    put(core, REG(ROCE_SLOW_RESTART_EN), port->without_pfc != 0);
    put(core, REG(CNP_ON_OUT_OF_SEQUENCE), port->without_pfc != 0);
    put_timeout(core);
}

int weir_nic_open(struct weir_nic *core, const struct weir_nic_bus *bus, const struct weir_nic_port *port) {
    core->status = core->is_open = core->error[0] = 0;
    REQUIRE(core, bus->read && bus->write, "the bus lacks read or write");
    check_port(core, port);
    if (core->status) return core->status;
    core->bus = *bus;
    core->port = *port;
    check_export(core, "identity", REG(EXPORT_IDENTITY));
    check_export(core, "qp_capacity", REG(EXPORT_QPS));
    check_export(core, "algorithms", REG(EXPORT_ALGORITHMS));
    /* An earlier program may have left QPs and settings. Their flushes are done by the time that qp_count falls. */
    for (uint32_t index = 0; index < REG(EXPORT_QPS); index++) {
        close_qp(core, index);
        core->qps[index].algorithm = REG(ALGORITHM_CLOSED);
        core->peer_users[index] = 0;
    }
    for (const struct reg *reg = registers; reg < registers + COUNT(registers); reg++)
        if (reg->kind == SETTING && !core->status && get(core, reg->address) != reg->reset_value)
            put(core, reg->address, reg->reset_value);
    put_port(core);
    core->is_open = !core->status;
    return core->status;
}

/* QPs. */

struct weir_nic_qp weir_nic_default_qp(void) {
    struct weir_nic_qp qp = {
        REG(ALGORITHM_DCQCN), 0, 0, {0}, {0}, {0}, REG(QP_MTU_RESET_VALUE), 24, REG(PRIORITY_OF_DSCP), 0, 0, 0};
    return qp;
}

static uint32_t priority_of(const struct weir_nic_qp *qp) {
    return qp->priority == REG(PRIORITY_OF_DSCP) ? qp->dscp >> 3 : qp->priority;
}

static uint32_t round_trip_of(const struct weir_nic *core, const struct weir_nic_qp *qp) {
    return ticks_of(qp->round_trip_ns ? qp->round_trip_ns : core->port.round_trip_ns);
}

static int same_host(const struct weir_nic_qp *a, const struct weir_nic_qp *b) {
    return SAME(a->peer_ipv4, b->peer_ipv4) && SAME(a->peer_ipv6, b->peer_ipv6);
}

static void check_qp(struct weir_nic *core, uint32_t index, const struct weir_nic_qp *qp) {
    int is_ipv6 = IS_GIVEN(qp->peer_ipv6);
    REQUIRE(core, qp->algorithm != REG(ALGORITHM_CLOSED), "algorithm is missing");
    REQUIRE(core, IS_UNDER(*qp, ALGORITHMS), "algorithm is %u, which this export lacks", qp->algorithm);
    require_range(core, "local_qpn", qp->local_qpn, 1, REG(QP_PEER_QPN_MOST));
    require_range(core, "peer_qpn", qp->peer_qpn, 1, REG(QP_PEER_QPN_MOST));
    REQUIRE(core, IS_GIVEN(qp->peer_mac), "peer_mac is missing");
    REQUIRE(core, IS_GIVEN(qp->peer_ipv4) != is_ipv6, "exactly one of peer_ipv4 and peer_ipv6 must be given");
    require_ipv6(core, "peer_ipv6", qp->peer_ipv6);
    REQUIRE(core, is_ipv6 || IS_GIVEN(core->port.ipv4), "peer_ipv4 is given, but the port has no ipv4");
    REQUIRE(core, !is_ipv6 || IS_GIVEN(core->port.ipv6), "peer_ipv6 is given, but the port has no ipv6");
    require_range(core, "mtu", qp->mtu, LEAST_MTU, REG(QP_MTU_MOST));
    require_range(core, "dscp", qp->dscp, REG(CNP_DSCP_LEAST), REG(CNP_DSCP_MOST));
    require_range(core, "priority", priority_of(qp), REG(QP_PRIORITY_LEAST), REG(QP_PRIORITY_MOST));
    REQUIRE(core, priority_of(qp) != get(core, REG(CNP_802P_PRIO)), "%s gives priority %u, which is for control frames",
            qp->priority == REG(PRIORITY_OF_DSCP) ? "dscp" : "priority", priority_of(qp));
    require_range(core, "rate_mbps", qp->rate_mbps, qp->algorithm == REG(ALGORITHM_FIXED), core->port.line_rate_mbps);
    if (qp->window_bytes) require_range(core, "window_bytes", qp->window_bytes, qp->mtu, REG(QP_WINDOW_MOST));
    require_range(core, "round_trip_ns", qp->round_trip_ns, 0, ns_of(REG(QP_ROUND_TRIP_MOST)));
    for (uint32_t at = 0; at < REG(EXPORT_QPS); at++) {
        const struct weir_nic_qp *other = &core->qps[at];
        if (at == index || !other->algorithm) continue;
        REQUIRE(core, other->local_qpn != qp->local_qpn, "local_qpn is %u, which the QP of index %u has",
                qp->local_qpn, at);
        REQUIRE(core, other->peer_qpn != qp->peer_qpn || !same_host(other, qp),
                "peer_qpn is %u, which the QP of index %u has to the same host", qp->peer_qpn, at);
    }
}

/* Enters a QP in the driver's own tables, with the same peer index as the others to its host. */
static void record(struct weir_nic *core, uint32_t index, const struct weir_nic_qp *qp) {
    uint32_t other = 0, peer = 0;
    if (core->qps[index].algorithm) core->peer_users[core->peer_indices[index]]--;
    if (qp->algorithm) {
        /* Its own old entry counts too, since a new peer index would restart its law. */
        while (other < REG(EXPORT_QPS) && !(core->qps[other].algorithm && same_host(&core->qps[other], qp))) other++;
        if (other < REG(EXPORT_QPS)) peer = core->peer_indices[other];
        else if (core->qps[index].algorithm && !core->peer_users[core->peer_indices[index]])
            peer = core->peer_indices[index];
        else
            while (core->peer_users[peer]) peer++;
        core->peer_indices[index] = (uint16_t)peer;
        core->peer_users[peer]++;
    }
    core->qps[index] = *qp;
}

/* Dart's times follow the shortest round trip of its QPs. Only the ageing waits for a far sender. */
static void put_dart(struct weir_nic *core) {
    uint64_t rate = core->port.line_rate_mbps, shortest = UINT32_MAX, longest = 0, mtu = 0, packet, probe;
    for (const struct weir_nic_qp *qp = core->qps; qp < core->qps + REG(EXPORT_QPS); qp++) {
        if (!IS_UNDER(*qp, COUNTED)) continue;
        shortest = lesser(shortest, round_trip_of(core, qp));
        longest = greater(longest, round_trip_of(core, qp));
        mtu = greater(mtu, qp->mtu);
    }
    if (!mtu) return;
    /* A full packet's bits, which over the rate are its microseconds. */
    packet = 8 * (mtu + get(core, REG(PACKET_OVERHEAD)));
    probe = lesser(divide_up(16 * packet * SIXTEENTHS, rate), REG(DART_PROBE_MOST));
    PUT_NEAREST(core, DART_ROUND_TRIP, shortest);
    PUT_NEAREST(core, DART_LINGER, divide_up(shortest, 8));
    PUT_NEAREST(core, DART_AGEING, 2048 * longest);
    PUT_NEAREST(core, DART_SPACING, divide_up(shortest, 2));
    PUT_NEAREST(core, DART_SETTLING, divide_up(packet * (shortest * rate + 8 * mtu * SIXTEENTHS), 8 * mtu * rate));
    PUT_NEAREST(core, DART_HOLD, 8 * shortest);
    PUT_NEAREST(core, DART_PROBE, probe);
    PUT_NEAREST(core, DART_FULL_BYTES, probe * rate * 7 / (8 * 8 * SIXTEENTHS));
    PUT_NEAREST(core, DART_SPACING_PER_QP, divide_up(256 * packet, rate));
}

/* Gives the core a recorded QP, by qp_load or qp_update. Returns the name of a counter of overflows that rose. */
static const char *put_qp(struct weir_nic *core, uint32_t command, uint32_t index) {
    static const char *const overflows[] = {
        "directory_overflows",
#ifdef WEIR_NIC_LOOKUP_OVERFLOWS
        "lookup_overflows",
#endif
    };
    const struct weir_nic_qp *qp = &core->qps[index];
    uint32_t before[COUNT(overflows)];
    put(core, REG(QP_ALGORITHM), qp->algorithm);
    put(core, REG(QP_LOCAL_QPN), qp->local_qpn);
    put(core, REG(QP_PEER_QPN), qp->peer_qpn);
    put_mac(core, REG(QP_PEER_MAC_HIGH), REG(QP_PEER_MAC_LOW), qp->peer_mac);
    put(core, REG(QP_PEER_IP), big_endian(qp->peer_ipv4, 4));
    put_ipv6(core, REG(QP_PEER_IPV6_0), qp->peer_ipv6);
    put(core, REG(QP_IPV6), IS_GIVEN(qp->peer_ipv6));
    put(core, REG(QP_PEER_INDEX), IS_UNDER(*qp, COUNTED) ? core->peer_indices[index] : 0);
    put(core, REG(QP_MTU), qp->mtu);
    put(core, REG(QP_PRIORITY), priority_of(qp));
#ifdef WEIR_NIC_QP_DSCP
    put(core, REG(QP_DSCP), qp->dscp);
#endif
    put(core, REG(QP_RATE), qp->rate_mbps);
    put(core, REG(QP_WINDOW), qp->window_bytes);
    put(core, REG(QP_ROUND_TRIP), round_trip_of(core, qp));
    for (size_t i = 0; i < COUNT(overflows); i++) before[i] = get(core, named(core, overflows[i])->address);
    put(core, command, index);
    for (size_t i = 0; i < COUNT(overflows); i++)
        if (get(core, named(core, overflows[i])->address) != before[i]) return overflows[i];
    return NULL;
}

/* Makes QP `index` what `qp` says, which may open or close it, or else leaves it as it was. */
static int replace(struct weir_nic *core, uint32_t index, struct weir_nic_qp qp) {
    const struct weir_nic_qp old = core->qps[index];
    const char *overflow = NULL;
    record(core, index, &qp);
    if (qp.algorithm) overflow = put_qp(core, old.algorithm ? REG(QP_UPDATE) : REG(QP_LOAD), index);
    if (overflow) record(core, index, &old);
    if (!core->qps[index].algorithm) close_qp(core, index);
    else if (overflow) put_qp(core, REG(QP_UPDATE), index);
    if (overflow)
        fail(core, WEIR_NIC_NO_ROOM, "%s rose: there is no room to list local_qpn %u with peer_qpn %u", overflow,
             qp.local_qpn, qp.peer_qpn);
    if (IS_UNDER(qp, COUNTED) || IS_UNDER(old, COUNTED)) put_dart(core);
    return core->status;
}

int weir_nic_add_qp(struct weir_nic *core, const struct weir_nic_qp *qp) {
    uint32_t index = 0;
    if (begin(core)) return core->status;
    while (index < REG(EXPORT_QPS) && core->qps[index].algorithm) index++;
    check_qp(core, index, qp);
    if (index == REG(EXPORT_QPS)) fail(core, WEIR_NIC_NO_ROOM, "all %u QPs of this export are in use", index);
    if (core->status) return core->status;
    /* The fewer are in use, the more often their timers are checked. */
    if (index >= get(core, REG(QP_COUNT))) put(core, REG(QP_COUNT), index + 1);
    return replace(core, index, *qp) ? core->status : (int)index;
}

int weir_nic_change_qp(struct weir_nic *core, int index, const struct weir_nic_qp *qp) {
    if (!begin_with_qp(core, index)) check_qp(core, (uint32_t)index, qp);
    return core->status ? core->status : replace(core, (uint32_t)index, *qp);
}

int weir_nic_choose_algorithm(struct weir_nic *core, int index, uint32_t algorithm) {
    struct weir_nic_qp qp;
    if (begin_with_qp(core, index)) return core->status;
    qp = core->qps[index];
    qp.algorithm = algorithm;
    return weir_nic_change_qp(core, index, &qp);
}

int weir_nic_remove_qp(struct weir_nic *core, int index) {
    struct weir_nic_qp closed = weir_nic_default_qp();
    closed.algorithm = REG(ALGORITHM_CLOSED);
    return begin_with_qp(core, index) ? core->status : replace(core, (uint32_t)index, closed);
}

int weir_nic_qp_rate(struct weir_nic *core, int index, uint32_t *rate_mbps) {
    if (!begin_with_qp(core, index)) put(core, REG(WATCH_QP), (uint32_t)index);
    if (!core->status) *rate_mbps = get(core, REG(WATCH_EFFECTIVE_RATE)) / SIXTEENTHS;
    return core->status;
}

/* Registers by name. */

int weir_nic_get(struct weir_nic *core, const char *name, uint32_t *value) {
    const struct reg *reg = begin(core) ? NULL : named(core, name);
    if (reg) *value = get(core, reg->address);
    return core->status;
}

static void check_against_qps(struct weir_nic *core, uint32_t address, uint32_t value) {
    for (uint32_t at = 0; at < REG(EXPORT_QPS); at++) {
        const struct weir_nic_qp *qp = &core->qps[at];
        if (!qp->algorithm) continue;
        REQUIRE(core, address != REG(LINE_RATE) || value >= qp->rate_mbps,
                "line_rate is %u, but the QP of index %u has a rate_mbps of %u", value, at, qp->rate_mbps);
        REQUIRE(core, address != REG(CNP_802P_PRIO) || value != priority_of(qp),
                "cnp_802p_prio is %u, which is the priority of the QP of index %u", value, at);
    }
}

/* The core gives a QP the line rate only as it is loaded or updated. */
static void change_line_rate(struct weir_nic *core, uint32_t mbps) {
    core->port.line_rate_mbps = mbps;
    put_line_rate(core);
    put_dart(core);
    for (uint32_t at = 0; at < REG(EXPORT_QPS); at++)
        if (core->qps[at].algorithm) put_qp(core, REG(QP_UPDATE), at);
}

int weir_nic_set(struct weir_nic *core, const char *name, uint32_t value) {
    const struct reg *reg = begin(core) ? NULL : named(core, name);
    if (!reg) return core->status;
    REQUIRE(core, reg->kind == SETTING, "%s is read only", name);
    REQUIRE(core, !after("qp_", name), "%s is set by adding or changing a QP", name);
    require_range(core, name, value, reg->least, reg->most);
    check_against_qps(core, reg->address, value);
    if (!core->status && reg->address == REG(LINE_RATE)) change_line_rate(core, value);
    else put(core, reg->address, value);
    return core->status;
}

const char *weir_nic_counter_name(unsigned number) {
    for (size_t i = 0; i < COUNT(registers); i++)
        if (registers[i].kind == COUNTER && !number--) return registers[i].name;
    return NULL;
}
