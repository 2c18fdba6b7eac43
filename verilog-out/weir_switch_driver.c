/* Made by `weir export`. */
#include "weir_switch_driver.h"

#include <stdarg.h>

#define REG(name) WEIR_SWITCH_##name
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PORTS REG(EXPORT_PORTS)
#define LIDS REG(EXPORT_LIDS)
#define MEMBERS REG(EXPORT_MEMBERS)
#define PORT_STRIDE (REG(LINE_RATE)(1) - REG(LINE_RATE)(0))

/* DIGITS is a setting whose `most` holds for each hexadecimal digit. */
enum kind { SETTING, DIGITS, STATUS, COUNTER };

struct reg {
    const char *name;
    /* For a port's register, that of port 0. */
    uint32_t address;
    enum kind kind;
    uint32_t reset_value, least, most;
};

#define RANGE(name) REG(name##_RESET_VALUE), REG(name##_LEAST), REG(name##_MOST)

static const struct reg registers[] = {
    {"identity", REG(IDENTITY), STATUS, 0, 0, 0},
    {"port_count", REG(PORT_COUNT), STATUS, 0, 0, 0},
    {"class_count", REG(CLASS_COUNT), STATUS, 0, 0, 0},
    {"class_words", REG(CLASS_WORDS), STATUS, 0, 0, 0},
    {"lid_capacity", REG(LID_CAPACITY), STATUS, 0, 0, 0},
    {"pool_used", REG(POOL_USED), STATUS, 0, 0, 0},
    {"clock_period", REG(CLOCK_PERIOD), SETTING, RANGE(CLOCK_PERIOD)},
    {"max_frame", REG(MAX_FRAME), SETTING, RANGE(MAX_FRAME)},
    {"lid_count", REG(LID_COUNT), SETTING, RANGE(LID_COUNT)},
    {"ecmp_seed", REG(ECMP_SEED), SETTING, RANGE(ECMP_SEED)},
    {"control_priority", REG(CONTROL_PRIORITY), SETTING, RANGE(CONTROL_PRIORITY)},
    {"class_map", REG(CLASS_MAP), DIGITS, REG(CLASS_MAP_RESET_VALUE), 0, 2},
    {"pool_size", REG(POOL_SIZE), SETTING, RANGE(POOL_SIZE)},
    {"pause_refresh", REG(PAUSE_REFRESH), SETTING, RANGE(PAUSE_REFRESH)},
    {"mac_high", REG(MAC_HIGH), SETTING, RANGE(MAC_HIGH)},
    {"mac_low", REG(MAC_LOW), SETTING, RANGE(MAC_LOW)},
    {"notice_priorities", REG(NOTICE_PRIORITIES), SETTING, RANGE(NOTICE_PRIORITIES)},
    {"encc_step", REG(ENCC_STEP), SETTING, RANGE(ENCC_STEP)},
    {"deflection_entries", REG(DEFLECTION_ENTRIES), SETTING, RANGE(DEFLECTION_ENTRIES)},
    {"deflection_ageing", REG(DEFLECTION_AGEING), SETTING, RANGE(DEFLECTION_AGEING)},
    {"encc_spacing", REG(ENCC_SPACING), SETTING, RANGE(ENCC_SPACING)},
    {"dscp_map_0", REG(DSCP_MAP_0), DIGITS, REG(DSCP_MAP_0_RESET_VALUE), 0, 7},
    {"dscp_map_1", REG(DSCP_MAP_1), DIGITS, REG(DSCP_MAP_1_RESET_VALUE), 0, 7},
    {"dscp_map_2", REG(DSCP_MAP_2), DIGITS, REG(DSCP_MAP_2_RESET_VALUE), 0, 7},
    {"dscp_map_3", REG(DSCP_MAP_3), DIGITS, REG(DSCP_MAP_3_RESET_VALUE), 0, 7},
    {"dscp_map_4", REG(DSCP_MAP_4), DIGITS, REG(DSCP_MAP_4_RESET_VALUE), 0, 7},
    {"dscp_map_5", REG(DSCP_MAP_5), DIGITS, REG(DSCP_MAP_5_RESET_VALUE), 0, 7},
    {"dscp_map_6", REG(DSCP_MAP_6), DIGITS, REG(DSCP_MAP_6_RESET_VALUE), 0, 7},
    {"dscp_map_7", REG(DSCP_MAP_7), DIGITS, REG(DSCP_MAP_7_RESET_VALUE), 0, 7},
    {"line_rate", REG(LINE_RATE)(0), SETTING, RANGE(LINE_RATE)},
    {"pfc_enable", REG(PFC_ENABLE)(0), SETTING, RANGE(PFC_ENABLE)},
    {"reserve", REG(RESERVE)(0), SETTING, RANGE(RESERVE)},
    {"headroom", REG(HEADROOM)(0), SETTING, RANGE(HEADROOM)},
    {"threshold_shift", REG(THRESHOLD_SHIFT)(0), SETTING, RANGE(THRESHOLD_SHIFT)},
    {"resume_offset", REG(RESUME_OFFSET)(0), SETTING, RANGE(RESUME_OFFSET)},
    {"ecn_kmin", REG(ECN_KMIN)(0), SETTING, RANGE(ECN_KMIN)},
    {"ecn_kmax", REG(ECN_KMAX)(0), SETTING, RANGE(ECN_KMAX)},
    {"ecn_pmax", REG(ECN_PMAX)(0), SETTING, RANGE(ECN_PMAX)},
    {"ecn_seed", REG(ECN_SEED)(0), SETTING, RANGE(ECN_SEED)},
    {"encc_rate", REG(ENCC_RATE)(0), SETTING, RANGE(ENCC_RATE)},
    {"encc_byte_load", REG(ENCC_BYTE_LOAD)(0), SETTING, RANGE(ENCC_BYTE_LOAD)},
    {"encc_crowd", REG(ENCC_CROWD)(0), SETTING, RANGE(ENCC_CROWD)},
    {"deflection_threshold", REG(DEFLECTION_THRESHOLD)(0), SETTING, RANGE(DEFLECTION_THRESHOLD)},
    {"encc_crowd_shift", REG(ENCC_CROWD_SHIFT)(0), SETTING, RANGE(ENCC_CROWD_SHIFT)},
    {"global_pause", REG(GLOBAL_PAUSE)(0), SETTING, RANGE(GLOBAL_PAUSE)},
    {"paused", REG(PAUSED)(0), STATUS, 0, 0, 0},
    {"pausing", REG(PAUSING)(0), STATUS, 0, 0, 0},
    {"cells_used", REG(CELLS_USED)(0), STATUS, 0, 0, 0},
    {"rx_packets_phy", REG(RX_PACKETS_PHY)(0), COUNTER, 0, 0, 0},
    {"rx_pause_ctrl_phy", REG(RX_PAUSE_CTRL_PHY)(0), COUNTER, 0, 0, 0},
    {"rx_crc_errors_phy", REG(RX_CRC_ERRORS_PHY)(0), COUNTER, 0, 0, 0},
    {"rx_oversize_pkts_phy", REG(RX_OVERSIZE_PKTS_PHY)(0), COUNTER, 0, 0, 0},
    {"rx_undersize_pkts_phy", REG(RX_UNDERSIZE_PKTS_PHY)(0), COUNTER, 0, 0, 0},
    {"rx_not_ip", REG(RX_NOT_IP)(0), COUNTER, 0, 0, 0},
    {"rx_unroutable", REG(RX_UNROUTABLE)(0), COUNTER, 0, 0, 0},
    {"rx_discards_phy", REG(RX_DISCARDS_PHY)(0), COUNTER, 0, 0, 0},
    {"rx_storage_discards", REG(RX_STORAGE_DISCARDS)(0), COUNTER, 0, 0, 0},
    {"tx_packets_phy", REG(TX_PACKETS_PHY)(0), COUNTER, 0, 0, 0},
    {"tx_pause_ctrl_phy", REG(TX_PAUSE_CTRL_PHY)(0), COUNTER, 0, 0, 0},
    {"tx_ecn_marked", REG(TX_ECN_MARKED)(0), COUNTER, 0, 0, 0},
    {"tx_notices", REG(TX_NOTICES)(0), COUNTER, 0, 0, 0},
    {"tx_notice_discards", REG(TX_NOTICE_DISCARDS)(0), COUNTER, 0, 0, 0},
    {"rx_deflected_messages", REG(RX_DEFLECTED_MESSAGES)(0), COUNTER, 0, 0, 0},
    {"rx_deflected_packets", REG(RX_DEFLECTED_PACKETS)(0), COUNTER, 0, 0, 0},
};

#define EACH_REGISTER(reg) for (const struct reg *reg = registers; reg < registers + COUNT(registers); reg++)

enum { USUAL_CLOCK_HZ = 322265625, NS_PER_METRE = 5, LONGEST_DELAY_NS = 10000000 };
/* A frame's FCS, preamble and gap, and the headers and ICRC of a RoCEv2 packet. */
enum { WIRE_OVERHEAD = 24, ROCE_OVERHEAD = 58, MIN_FRAME = 60 };
/* The DCQCN paper's thresholds, and the queue above which Dart deflects. */
enum { PUBLISHED_KMIN = 5000, PUBLISHED_KMAX = 200000, DEFLECTION_BYTES = 15000 };
/* ENCC's round trip is a whole number of steps of so many ns. */
enum { ENCC_STEP_NS = 500 };
/* What the copy of the members holds where nothing has been written. */
enum { UNWRITTEN = 0xff };

/* Errors. A call keeps its first, and then writes no more, so the steps of a call need no checks between them. */

struct text {
    char *at, *end;
};

static void append(struct text *text, const char *more) {
    while (*more && text->at < text->end) *text->at++ = *more++;
    *text->at = 0;
}

static void append_number(struct text *text, uint64_t number, uint32_t base) {
    char digits[21] = {0}, *first = digits + 20;
    do *--first = "0123456789abcdef"[number % base];
    while (number /= base);
    append(text, first);
}

static int is_zero(const uint8_t *bytes, size_t length) {
    while (length && !*bytes++) length--;
    return !length;
}

#define IS_GIVEN(address) (!is_zero(address, sizeof(address)))

static uint32_t big_endian(const uint8_t *bytes, size_t length) {
    uint32_t value = 0;
    while (length--) value = value << 8 | *bytes++;
    return value;
}

/* As RFC 5952 writes it: the first of the longest runs of zeros is left out. */
static void append_ipv6(struct text *text, const uint8_t *address) {
    size_t gap = 16, gap_length = 0;
    for (size_t at = 0; at < 16; at += 2)
        for (size_t length = 4; at + length <= 16 && is_zero(address + at, length); length += 2)
            if (length > gap_length) gap = at, gap_length = length;
    for (size_t at = 0; at < 16; at += at == gap ? gap_length : 2) {
        append(text, at == gap ? "::" : at && at != gap + gap_length ? ":" : "");
        if (at != gap) append_number(text, big_endian(address + at, 2), 16);
    }
}

static void append_destination(struct text *text, const struct weir_switch_route *route) {
    if (IS_GIVEN(route->ipv6)) {
        append_ipv6(text, route->ipv6);
    } else if (IS_GIVEN(route->ipv4)) {
        for (size_t at = 0; at < 4; at++) append(text, at ? "." : ""), append_number(text, route->ipv4[at], 10);
    } else {
        append(text, "LID "), append_number(text, route->lid, 10);
    }
}

/* The format knows %s, %u for a uint32_t, %x for a uint64_t, and %a for the address of a route. */
static void fail(struct weir_switch *core, int status, const char *format, ...) {
    struct text text = {core->error, core->error + sizeof core->error - 1};
    va_list arguments;
    if (core->status) return;
    core->status = status;
    if (core->line) append(&text, "line "), append_number(&text, core->line, 10), append(&text, ": ");
    va_start(arguments, format);
    for (; *format; format++) {
        const char letter[] = {*format, 0};
        if (*format != '%') append(&text, letter);
        else if (*++format == 's') append(&text, va_arg(arguments, const char *));
        else if (*format == 'u') append_number(&text, va_arg(arguments, uint32_t), 10);
        else if (*format == 'x') append(&text, "0x"), append_number(&text, va_arg(arguments, uint64_t), 16);
        else append_destination(&text, va_arg(arguments, const struct weir_switch_route *));
    }
    va_end(arguments);
}

#define REQUIRE(core, holds, ...) ((holds) ? (void)0 : fail(core, WEIR_SWITCH_BAD_VALUE, __VA_ARGS__))
#define REQUIRE_ROOM(core, holds, ...) ((holds) ? (void)0 : fail(core, WEIR_SWITCH_NO_ROOM, __VA_ARGS__))

static void require_range(struct weir_switch *core, const char *name, uint32_t value, uint32_t least, uint32_t most) {
    REQUIRE(core, least <= value && value <= most, "%s is %u, but must be from %u to %u", name, value, least, most);
}

static void require_port_range(struct weir_switch *core, uint32_t port, const char *name, uint32_t value, uint32_t least,
                               uint32_t most) {
    REQUIRE(core, least <= value && value <= most, "%s of port %u is %u, but must be from %u to %u", name, port, value,
            least, most);
}

static int begin(struct weir_switch *core) {
    core->status = core->error[0] = 0;
    core->line = 0;
    REQUIRE(core, core->is_open, "the core is not open");
    return core->status;
}

static uint64_t lesser(uint64_t a, uint64_t b) { return a < b ? a : b; }
static uint64_t greater(uint64_t a, uint64_t b) { return a > b ? a : b; }
static uint64_t less_or_zero(uint64_t a, uint64_t b) { return a > b ? a - b : 0; }
static uint64_t divide_up(uint64_t a, uint64_t b) { return (a + b - 1) / b; }

/* Registers. Until the core is open a write is only checked, so a set-up is run twice: to check it, and to write it. */

static int is_of_port(const struct reg *reg) { return reg->address >= REG(LINE_RATE)(0); }
static int is_setting(const struct reg *reg) { return reg->kind == SETTING || reg->kind == DIGITS; }
static uint32_t port_at(uint32_t address) { return (address - REG(LINE_RATE)(0)) / PORT_STRIDE; }

static const struct reg *setting_at(uint32_t address) {
    if (port_at(address) < PORTS) address -= port_at(address) * PORT_STRIDE;
    EACH_REGISTER(reg) if (reg->address == address && is_setting(reg)) return reg;
    return NULL;
}

static uint32_t get(struct weir_switch *core, uint32_t address) { return core->bus.read(core->bus.context, address); }

static void put_entry(struct weir_switch *core, uint32_t address, uint32_t value) {
    if (core->status || !core->is_open || !core->bus.write(core->bus.context, address, value)) return;
    fail(core, WEIR_SWITCH_BAD_ACCESS, "the core refused %x for the entry at %x", (uint64_t)value, (uint64_t)address);
    core->is_open = 0;
}

/* A posted write has no response, so only reading back shows that it was refused. */
static void put(struct weir_switch *core, uint32_t address, uint64_t wide) {
    const struct reg *reg = setting_at(address);
    uint32_t value = (uint32_t)lesser(wide, UINT32_MAX);
    if (reg->kind == DIGITS)
        for (uint32_t rest = value; rest; rest >>= 4)
            REQUIRE(core, (rest & 15) <= reg->most, "%s is %x, but this export takes hex digits up to %u", reg->name,
                    wide, reg->most);
    else if (is_of_port(reg)) require_port_range(core, port_at(address), reg->name, value, reg->least, reg->most);
    else require_range(core, reg->name, value, reg->least, reg->most);
    if (core->status || !core->is_open) return;
    if (!core->bus.write(core->bus.context, address, value) && get(core, address) == value) return;
    fail(core, WEIR_SWITCH_BAD_ACCESS, "the core refused %u for %s", value, reg->name);
    core->is_open = 0;
}

/* An earlier program may have left settings. */
static void put_reset_values(struct weir_switch *core) {
    EACH_REGISTER(reg) {
        for (uint32_t port = 0; is_setting(reg) && port < (is_of_port(reg) ? PORTS : 1); port++)
            put(core, reg->address + port * PORT_STRIDE, reg->reset_value);
    }
}

static void begin_set_up(struct weir_switch *core, const struct weir_switch_bus *bus) {
    core->status = core->is_open = core->error[0] = 0;
    core->line = core->lid_count = 0;
    core->bus = *bus;
    REQUIRE(core, bus->read && bus->write, "the bus lacks read or write");
    for (uint32_t lid = 0; lid < LIDS; lid++) core->routes[lid] = 0;
    for (uint32_t at = 0; at < MEMBERS; at++) {
        core->members[at] = UNWRITTEN;
        core->groups[at] = core->member_users[at] = 0;
    }
}

static void check_size(struct weir_switch *core, const char *name, uint32_t address, uint32_t expected) {
    uint32_t found = get(core, address);
    if (found == expected) return;
    fail(core, WEIR_SWITCH_BAD_ACCESS, "%s reads %u, but is %u in this driver's export", name, found, expected);
}

/* Ends the checks, and stops forwarding. */
static int begin_writes(struct weir_switch *core) {
    uint32_t identity;
    if (core->status) return core->status;
    identity = get(core, REG(IDENTITY));
    if (identity >> 16 != ('W' << 8 | 'S'))
        fail(core, WEIR_SWITCH_BAD_ACCESS, "identity reads %x, which is not a switch's", (uint64_t)identity);
    check_size(core, "port_count", REG(PORT_COUNT), PORTS);
    check_size(core, "class_count", REG(CLASS_COUNT), REG(EXPORT_CLASSES));
    check_size(core, "class_words", REG(CLASS_WORDS), REG(EXPORT_CLASS_WORDS));
    check_size(core, "lid_capacity", REG(LID_CAPACITY), LIDS);
    core->is_open = !core->status;
    put(core, REG(LID_COUNT), 0);
    return core->status;
}

/* The tables. */

static uint32_t size_of(uint32_t entry) { return entry >> 16; }
static uint32_t first_of(uint32_t entry) { return entry & 0xffff; }

static void count_users(struct weir_switch *core, uint32_t entry, int change) {
    for (uint32_t at = 0; size_of(entry) > 1 && at < size_of(entry); at++)
        core->member_users[first_of(entry) + at] += (uint32_t)change;
}

/* The entry for a set of ports. A new group is written where no route leads, so no frame meets half of one. */
static uint32_t entry_for(struct weir_switch *core, uint32_t ports) {
    uint8_t list[32] = {0};
    uint32_t size = 0, end = 0;
    for (uint8_t port = 0; port < 32; port++)
        if (ports >> port & 1) list[size++] = port;
    if (size < 2) return size << 16 | list[0];
    for (uint32_t first = 0; first + size <= MEMBERS; first++) {
        uint32_t same = 0;
        while (core->groups[first] == ports && same < size && core->members[first + same] == list[same]) same++;
        if (same == size) return size << 16 | first;
    }
    for (uint32_t unused = 0; unused < size; unused = core->member_users[end++] ? 0 : unused + 1) {
        REQUIRE_ROOM(core, end < MEMBERS, "the %u members of ECMP groups have no room for %u more", MEMBERS, size);
        if (core->status) return 0;
    }
    for (uint32_t at = end - size; at < end; at++)
        put_entry(core, REG(MEMBER)(at), core->members[at] = list[at + size - end]);
    put_entry(core, REG(GROUP)(end - size), core->groups[end - size] = ports);
    return size << 16 | (end - size);
}

static uint32_t lid_of(const struct weir_switch_route *route) {
    if (IS_GIVEN(route->ipv6)) return big_endian(route->ipv6 + 14, 2);
    return IS_GIVEN(route->ipv4) ? big_endian(route->ipv4 + 2, 2) : route->lid;
}

/* Enters a route in the driver's copy of the tables. */
static void enter(struct weir_switch *core, const struct weir_switch_route *route) {
    uint32_t lid = lid_of(route), entry;
    REQUIRE(core, lid <= 0xffff, "%a has more than 16 bits", route);
    REQUIRE_ROOM(core, lid < LIDS, "%a needs a table of %u LIDs, but this export has %u", route, lid + 1, LIDS);
    for (uint32_t port = PORTS; port < 32; port++)
        REQUIRE(core, !(route->ports >> port & 1), "%a has port %u, but the last is %u", route, port, PORTS - 1);
    entry = core->status ? 0 : entry_for(core, route->ports);
    if (core->status) return;
    count_users(core, core->routes[lid], -1);
    count_users(core, core->routes[lid] = entry, 1);
    core->lid_count = (uint32_t)greater(core->lid_count, lid + 1);
}

static void enter_table(struct weir_switch *core, const struct weir_switch_route *routes, size_t count) {
    REQUIRE(core, routes || !count, "routes is missing");
    for (size_t at = 0; at < count && !core->status; at++) {
        const struct weir_switch_route *route = &routes[at], *other = routes;
        uint32_t lid = lid_of(route);
        REQUIRE(core, IS_GIVEN(route->ipv4) + IS_GIVEN(route->ipv6) + (route->lid != 0) < 2,
                "the route to %a has more than one of ipv4, ipv6 and lid", route);
        REQUIRE(core, route->ports, "%a has no ports", route);
        if (lid < LIDS && core->routes[lid]) {
            while (lid_of(other) != lid) other++;
            REQUIRE(core, other->ports == route->ports, "%a and %a have different ports, but the same low 16 bits",
                    other, route);
        }
        enter(core, route);
    }
}

static void put_tables(struct weir_switch *core) {
    for (uint32_t at = 0; at < MEMBERS; at++) {
        if (core->members[at] != UNWRITTEN) put_entry(core, REG(MEMBER)(at), core->members[at]);
        if (core->groups[at]) put_entry(core, REG(GROUP)(at), core->groups[at]);
    }
    for (uint32_t lid = 0; lid < core->lid_count; lid++) put_entry(core, REG(ROUTE)(lid), core->routes[lid]);
}

int weir_switch_set_route(struct weir_switch *core, uint32_t lid, uint32_t ports) {
    const struct weir_switch_route route = {{0}, {0}, lid, ports};
    uint32_t known = core->lid_count;
    if (!begin(core)) enter(core, &route);
    if (core->status) return core->status;
    for (uint32_t at = (uint32_t)lesser(known, lid); at <= lid; at++) put_entry(core, REG(ROUTE)(at), core->routes[at]);
    /* Reading this back also sees the entry arrive, before the next call can reuse the members that it left. */
    put(core, REG(LID_COUNT), core->lid_count);
    return core->status;
}

/* The buffer. These rules are those of `Outline` in the model, and tests hold the two to the same values. */

/* The bytes that an input can store in a class, in frames of any length, beside what follows a pause. */
static uint64_t storable(uint64_t max_frame, uint64_t after_pause) {
    /* A frame that just needs a second cell takes the most for its time on the wire, and the shortest for its bytes. */
    const uint64_t cell = 128, dense_frame = cell + 1;
    uint64_t beyond = 2 * divide_up(after_pause, dense_frame + WIRE_OVERHEAD) + 2 * divide_up(max_frame, cell);
    return less_or_zero((uint64_t)REG(EXPORT_CLASS_WORDS) * 64 / cell, beyond) * MIN_FRAME;
}

/* What a peer may send before it obeys a pause (IEEE 802.3, 31B.3.7). */
static uint32_t slowest_response(uint32_t mbps) {
    static const uint32_t quanta[][2] = {
        {1000, 2}, {10000, 67}, {25000, 80}, {40000, 118}, {50000, 147}, {100000, 394}};
    size_t row = 0;
    while (mbps > quanta[row][0]) row++;
    return 64 * quanta[row][1];
}

static uint32_t delay_of(const struct weir_switch_port *port) {
    return port->delay_ns ? port->delay_ns : port->cable_m * NS_PER_METRE;
}

/* The bytes on the wire from the frame that begins a pause until the peer may start no other. */
static uint64_t after_pause(const struct weir_switch_config *config, const struct weir_switch_port *port) {
    uint64_t in_core_ns = divide_up((uint64_t)125 * USUAL_CLOCK_HZ, config->clock_hz), in_mac_ns = 500;
    uint64_t carried = port->rate_mbps * (in_core_ns + in_mac_ns + 2 * (uint64_t)delay_of(port)) / 8000;
    if (!config->lossless_priorities) return 0;
    return carried + config->max_frame + MIN_FRAME + 2 * WIRE_OVERHEAD + slowest_response(port->rate_mbps);
}

/* Lossy priorities share class 1. The lossless ones have a class each, until they must share the last. */
static uint32_t class_map_of(struct weir_switch *core, const struct weir_switch_config *config) {
    uint32_t data = 0xff & ~(1u << config->control_priority), lossless = config->lossless_priorities & data;
    uint32_t map = 0, taken = lossless != data;
    REQUIRE(core, config->lossless_priorities == lossless || lossless == data,
            "lossless_priorities has priority %u, which is for control frames", config->control_priority);
    REQUIRE_ROOM(core, !lossless || taken < REG(EXPORT_CLASSES),
                 "lossless_priorities is %x, but this export has one class, so it must be all or none",
                 (uint64_t)lossless);
    for (uint32_t priority = 0; priority < 8; priority++)
        map |= (lossless >> priority & 1 ? (uint32_t)lesser(++taken, REG(EXPORT_CLASSES)) : 1) << 4 * priority;
    return map;
}

static uint64_t mix(uint64_t word) { return (word ^ word >> 31) * UINT64_C(0x9e3779b97f4a7c15); }

/* The set-up. */

struct weir_switch_config weir_switch_default_config(void) {
    const struct weir_switch_port port = {REG(LINE_RATE_RESET_VALUE), 50, 0, 0, 0, 10000};
    struct weir_switch_config config = {USUAL_CLOCK_HZ, REG(MAX_FRAME_RESET_VALUE), REG(PFC_ENABLE_RESET_VALUE),
                                      REG(CONTROL_PRIORITY_RESET_VALUE), 0, {2, 0, 0, 0, 0, 0}, 0, 0,
                                      REG(ENCC_STEP_RESET_VALUE) * ENCC_STEP_NS, 1024, 0, {port}};
    for (uint32_t number = 1; number < PORTS; number++) config.ports[number] = port;
    return config;
}

static void check_config(struct weir_switch *core, const struct weir_switch_config *config) {
    /* A quantum, 512 bits, must last longer than a cycle. */
    uint32_t fastest = (uint32_t)lesser(REG(LINE_RATE_MOST), (uint64_t)config->clock_hz * 511 / 1000000);
    require_range(core, "clock_hz", config->clock_hz, 100000000, 1000000000);
    require_range(core, "max_frame", config->max_frame, REG(MAX_FRAME_LEAST), REG(MAX_FRAME_MOST));
    require_range(core, "lossless_priorities", config->lossless_priorities, 0, REG(PFC_ENABLE_MOST));
    require_range(core, "control_priority", config->control_priority, 0, REG(CONTROL_PRIORITY_MOST));
    REQUIRE(core, IS_GIVEN(config->mac), "mac is missing");
    if (config->with_encc) {
        require_range(core, "round_trip_ns", config->round_trip_ns, 1, REG(ENCC_STEP_MOST) * ENCC_STEP_NS);
        require_range(core, "path_mtu", config->path_mtu, 256, 4096);
        REQUIRE(core, config->path_mtu + ROCE_OVERHEAD <= config->max_frame,
                "path_mtu is %u, but its packets are longer than max_frame", config->path_mtu);
    }
    for (uint32_t number = 0; number < PORTS; number++) {
        const struct weir_switch_port *port = &config->ports[number];
        require_port_range(core, number, "rate_mbps", port->rate_mbps, REG(LINE_RATE_LEAST), fastest);
        require_port_range(core, number, "cable_m", port->cable_m, 0, LONGEST_DELAY_NS / NS_PER_METRE);
        require_port_range(core, number, "delay_ns", port->delay_ns, 0, LONGEST_DELAY_NS);
        require_port_range(core, number, "ecn_kmax_bytes", port->ecn_kmax_bytes, 0, REG(ECN_KMAX_MOST));
        require_port_range(core, number, "ecn_pmax_ppm", port->ecn_pmax_ppm, 0, 1000000);
    }
}

/* What every input may hold in a class before it is paused. The port with the most headroom decides. */
static uint64_t budget_of(struct weir_switch *core, const struct weir_switch_config *config) {
    uint64_t least = UINT64_MAX;
    for (uint32_t number = 0; number < PORTS; number++) {
        const struct weir_switch_port *port = &config->ports[number];
        least = lesser(least, storable(config->max_frame, after_pause(config, port)));
        REQUIRE_ROOM(core, least >= config->max_frame,
                     "port %u, at %u Mb/s with a delay of %u ns and a max_frame of %u, needs more storage than this "
                     "export has: give it a larger --input-buffer",
                     number, port->rate_mbps, delay_of(port), config->max_frame);
    }
    return least;
}

static void put_marking(struct weir_switch *core, const struct weir_switch_config *config, uint32_t number,
                        uint64_t usual_kmax) {
    const struct weir_switch_port *port = &config->ports[number];
    uint64_t kmax = port->ecn_kmax_bytes ? port->ecn_kmax_bytes : usual_kmax;
    uint64_t kmin = port->ecn_kmin_bytes ? port->ecn_kmin_bytes : lesser(PUBLISHED_KMIN, kmax / 2);
    require_port_range(core, number, "ecn_kmin_bytes", (uint32_t)kmin, 0, (uint32_t)kmax);
    put(core, REG(ECN_KMIN)(number), config->without_ecn ? REG(ECN_KMIN_MOST) : kmin);
    put(core, REG(ECN_KMAX)(number), config->without_ecn ? REG(ECN_KMAX_MOST) : kmax);
    put(core, REG(ECN_PMAX)(number), ((uint64_t)port->ecn_pmax_ppm * 65536 + 500000) / 1000000);
    put(core, REG(ECN_SEED)(number), greater(mix(mix(mix(~(uint64_t)config->seed) ^ number)) >> 32, 1));
    if (config->with_deflection) put(core, REG(DEFLECTION_THRESHOLD)(number), lesser(DEFLECTION_BYTES, kmin / 3 * 2));
}

static void put_encc(struct weir_switch *core, const struct weir_switch_config *config) {
    uint64_t steps = divide_up(config->round_trip_ns, ENCC_STEP_NS), frame = config->path_mtu + ROCE_OVERHEAD;
    uint32_t shift = 0;
    while (frame / 64 >> (shift + 1)) shift++;
    for (uint32_t number = 0; number < PORTS; number++) {
        uint64_t mbps = config->ports[number].rate_mbps, carried = mbps * steps * ENCC_STEP_NS / 8000;
        uint64_t crowd = carried / (frame + WIRE_OVERHEAD) / 2;
        put(core, REG(ENCC_RATE)(number), 16 * mbps);
        put(core, REG(ENCC_BYTE_LOAD)(number), ((uint64_t)1 << 34) / carried);
        put(core, REG(ENCC_CROWD)(number), lesser(greater(crowd, 1), REG(ENCC_CROWD_MOST)));
        put(core, REG(ENCC_CROWD_SHIFT)(number), shift);
    }
    put(core, REG(ENCC_STEP), steps);
    put(core, REG(NOTICE_PRIORITIES), 0xff & ~(1u << config->control_priority));
}

static void put_settings(struct weir_switch *core, const struct weir_switch_config *config) {
    /* Of the pool, each of n congested inputs gets one part in n + this. */
    const uint64_t parts = 1u << REG(THRESHOLD_SHIFT_RESET_VALUE), budget = budget_of(core, config);
    const uint64_t reserve = lesser(4096, budget / 2), threshold = budget - reserve, pool = threshold * (1 + parts);
    /* Every frame is marked before an input is paused, be it congested alone or with all the others. */
    const uint64_t kmax = lesser(lesser(PUBLISHED_KMAX, threshold), reserve + pool / (PORTS + parts) - 1);
    for (uint32_t number = 0; number < PORTS; number++) {
        uint64_t following = after_pause(config, &config->ports[number]);
        put(core, REG(LINE_RATE)(number), config->ports[number].rate_mbps);
        put(core, REG(PFC_ENABLE)(number), config->lossless_priorities);
        put(core, REG(RESERVE)(number), reserve);
        put(core, REG(HEADROOM)(number), following ? following + 2 * config->max_frame : 0);
        put_marking(core, config, number, kmax);
    }
    put(core, REG(CLOCK_PERIOD), (((uint64_t)1000000 << 32) + config->clock_hz / 2) / config->clock_hz);
    put(core, REG(MAX_FRAME), config->max_frame);
    put(core, REG(ECMP_SEED), config->seed);
    put(core, REG(CONTROL_PRIORITY), config->control_priority);
    put(core, REG(CLASS_MAP), class_map_of(core, config));
    put(core, REG(POOL_SIZE), pool);
    put(core, REG(MAC_HIGH), big_endian(config->mac, 2));
    put(core, REG(MAC_LOW), big_endian(config->mac + 2, 4));
    /* That is 10 ms. */
    if (config->with_deflection) put(core, REG(DEFLECTION_AGEING), divide_up(config->clock_hz, 100));
    if (config->with_encc) put_encc(core, config);
}

int weir_switch_open(struct weir_switch *core, const struct weir_switch_bus *bus, const struct weir_switch_config *config,
                   const struct weir_switch_route *routes, size_t route_count) {
    begin_set_up(core, bus);
    check_config(core, config);
    if (!core->status) put_settings(core, config);
    enter_table(core, routes, route_count);
    if (begin_writes(core)) return core->status;
    put_reset_values(core);
    put_tables(core);
    put_settings(core, config);
    put(core, REG(LID_COUNT), core->lid_count);
    return core->status;
}

/* registers.txt. */

/* The first word of the file, whatever the prefix of this export. */
#define FORMAT "weir" "_switch"

struct reader {
    /* What is left of the line, and where the text ends. */
    const char *at, *line_end, *end;
    uint32_t line;
};

static int is_blank(char letter) { return letter == ' ' || letter == '\t'; }

static int is_at_line_end(struct reader *reader) {
    while (reader->at < reader->line_end && is_blank(*reader->at)) reader->at++;
    return reader->at == reader->line_end;
}

/* Moves to the next line that is neither empty nor a comment, if there is one. Lines end in LF, CR or both. */
static int next_line(struct weir_switch *core, struct reader *reader) {
    while (reader->line_end < reader->end) {
        const char *at = reader->line_end;
        if (reader->line++) at += at[0] == '\r' && at + 1 < reader->end && at[1] == '\n' ? 2 : 1;
        for (reader->at = at; at < reader->end && *at != '\n' && *at != '\r';) at++;
        reader->line_end = at;
        core->line = reader->line;
        if (!is_at_line_end(reader) && *reader->at != '#') return 1;
    }
    return 0;
}

static int take_word(struct reader *reader, const char *word) {
    const char *at;
    if (is_at_line_end(reader)) return 0;
    for (at = reader->at; *word && at < reader->line_end && *at == *word; at++) word++;
    if (*word || (at < reader->line_end && !is_blank(*at))) return 0;
    reader->at = at;
    return 1;
}

static int take_number(struct reader *reader, uint32_t base, uint64_t most, uint64_t *number) {
    if (is_at_line_end(reader)) return 0;
    if (base == 16 && reader->line_end - reader->at > 2 && reader->at[0] == '0' && (reader->at[1] | 32) == 'x' &&
        !is_blank(reader->at[2]))
        reader->at += 2;
    for (*number = 0; reader->at < reader->line_end && !is_blank(*reader->at); reader->at++) {
        uint32_t digit = 0;
        while (digit < base && *reader->at != "0123456789abcdef"[digit] && *reader->at != "0123456789ABCDEF"[digit])
            digit++;
        if (digit == base || *number > (most - digit) / base) return 0;
        *number = *number * base + digit;
    }
    return 1;
}

/* What a switch's section needs of the core. */
struct section {
    uint64_t ports, lids;
    int has_settings;
    uint32_t max_frame, pool_size;
    struct {
        uint32_t pfc_enable, reserve, headroom, threshold_shift;
    } port[PORTS];
};

static void report_refusal(struct weir_switch *core, struct reader *reader) {
    char reason[sizeof core->error];
    size_t length = 0;
    if (!is_at_line_end(reader))
        while (reader->at < reader->line_end && length + 1 < sizeof reason) reason[length++] = *reader->at++;
    reason[length] = 0;
    fail(core, WEIR_SWITCH_BAD_VALUE, "the file has no writes for this switch: %s", reason);
}

/* Leaves the reader on the line that begins it. */
static void find_section(struct weir_switch *core, struct reader *reader, uint64_t guid, struct section *section) {
    uint64_t version = 0, found = ~guid;
    int is_refused = 0;
    REQUIRE(core, next_line(core, reader) && take_word(reader, FORMAT) && take_word(reader, "registers") &&
                      take_word(reader, "version") && take_number(reader, 10, UINT32_MAX, &version),
            "expected \"%s registers version 1\", in ASCII or UTF-8", FORMAT);
    REQUIRE(core, version == 1, "the file has version %u, but this driver reads version 1", (uint32_t)version);
    while (!core->status && found != guid && next_line(core, reader))
        if ((is_refused = take_word(reader, "refused")) || take_word(reader, "switch"))
            REQUIRE(core, take_number(reader, 16, UINT64_MAX, &found), "expected a GUID");
    if (found != guid) core->line = 0;
    REQUIRE(core, found == guid, "the file has no switch with the GUID %x", guid);
    if (is_refused) report_refusal(core, reader);
    REQUIRE(core, take_word(reader, "ports") && take_number(reader, 10, UINT32_MAX, &section->ports) &&
                      take_word(reader, "lids") && take_number(reader, 10, UINT32_MAX, &section->lids) &&
                      is_at_line_end(reader),
            "expected \"switch GUID ports P lids L\"");
    REQUIRE_ROOM(core, section->ports <= PORTS, "the switch needs %u ports, but this export has %u",
                 (uint32_t)section->ports, PORTS);
    REQUIRE_ROOM(core, section->lids <= LIDS, "the switch needs %u LIDs, but this export has %u",
                 (uint32_t)section->lids, LIDS);
}

static void take_setting(struct weir_switch *core, struct section *section, uint32_t address, uint32_t value) {
    uint32_t number = port_at(address);
    put(core, address, value);
    section->has_settings = 1;
    if (address == REG(MAX_FRAME)) section->max_frame = value;
    if (address == REG(POOL_SIZE)) section->pool_size = value;
    if (number >= PORTS) return;
    if (address == REG(PFC_ENABLE)(number)) section->port[number].pfc_enable = value;
    if (address == REG(RESERVE)(number)) section->port[number].reserve = value;
    if (address == REG(HEADROOM)(number)) section->port[number].headroom = value;
    if (address == REG(THRESHOLD_SHIFT)(number)) section->port[number].threshold_shift = value;
}

/* Takes the section's writes up to its last: settings go to the core, and entries to the copy of the tables. */
static void take_writes(struct weir_switch *core, struct reader reader, struct section *section) {
    uint64_t address = 0, value = 0, lids = 0;
    while (!core->status && next_line(core, &reader)) {
        uint32_t lid, member, group, word;
        if (take_word(&reader, "switch") || take_word(&reader, "refused")) break;
        REQUIRE(core, address != REG(LID_COUNT), "only another switch may follow the write of lid_count");
        REQUIRE(core, take_number(&reader, 16, UINT32_MAX, &address) && take_number(&reader, 16, UINT32_MAX, &value) &&
                          is_at_line_end(&reader),
                "expected an address and a value, of 32 bits in hexadecimal");
        REQUIRE(core, address % 4 == 0, "%x is not the address of a register", address);
        lid = ((uint32_t)address - REG(ROUTE)(0)) / 4, word = (uint32_t)value;
        member = ((uint32_t)address - REG(MEMBER)(0)) / 4, group = ((uint32_t)address - REG(GROUP)(0)) / 4;
        if (lid < section->lids) {
            REQUIRE(core, lid <= lids, "the route of LID %u comes before that of LID %u", lid, (uint32_t)lids);
            REQUIRE(core, size_of(word) < 64 && (size_of(word) > 1 ? first_of(word) + size_of(word) <= MEMBERS
                                                                   : first_of(word) < PORTS),
                    "%x is not a route over this export's ports", value);
            core->routes[lid] = word;
            lids += lid == lids;
        } else if (member < MEMBERS) {
            require_range(core, "a member", word, 0, PORTS - 1);
            core->members[member] = (uint8_t)word;
        } else if (group < MEMBERS) {
            REQUIRE(core, !(value >> PORTS), "%x is not a set of this export's ports", value);
            core->groups[group] = word;
        } else if (setting_at((uint32_t)address) && address != REG(LID_COUNT)) {
            take_setting(core, section, (uint32_t)address, word);
        } else {
            REQUIRE(core, address == REG(LID_COUNT), "%x is neither a setting nor an entry of this switch", address);
        }
    }
    core->line = 0;
    REQUIRE(core, address == REG(LID_COUNT) && value == section->lids && lids == section->lids,
            "the switch lacks some of its %u routes, or a last write of that to lid_count; is the file cut short?",
            (uint32_t)section->lids);
    core->lid_count = (uint32_t)lids;
}

static void check_section(struct weir_switch *core, const struct section *section) {
    for (uint32_t lid = 0; lid < core->lid_count && !core->status; lid++) {
        uint32_t entry = core->routes[lid], ports = 0;
        if (size_of(entry) < 2) continue;
        for (uint32_t at = first_of(entry); at < first_of(entry) + size_of(entry); at++) {
            REQUIRE(core, core->members[at] != UNWRITTEN, "LID %u's group lacks member %u", lid, at);
            ports |= WEIR_SWITCH_PORT(core->members[at] % 32);
        }
        REQUIRE(core, core->groups[first_of(entry)] == ports, "LID %u's group lacks the set of its ports", lid);
        count_users(core, entry, 1);
    }
    for (uint32_t number = 0; section->has_settings && number < section->ports && !core->status; number++) {
        uint64_t headroom = section->port[number].pfc_enable ? section->port[number].headroom : 0;
        uint64_t share = section->pool_size / (1 + (1u << section->port[number].threshold_shift));
        uint64_t room = storable(section->max_frame, less_or_zero(headroom, 2 * section->max_frame));
        REQUIRE_ROOM(core, room && section->port[number].reserve + share <= room,
                     "port %u needs more storage than this export has: see the sizes that the file gives", number);
    }
}

int weir_switch_load(struct weir_switch *core, const struct weir_switch_bus *bus, const char *text, size_t length,
                   uint64_t guid) {
    const int has_byte_order_mark = length >= 3 && big_endian((const uint8_t *)text, 3) == 0xefbbbf;
    struct reader reader = {text, text + 3 * has_byte_order_mark, text + length, 0};
    struct section section = {0, 0, 0, REG(MAX_FRAME_RESET_VALUE), REG(POOL_SIZE_RESET_VALUE),
                              {{REG(PFC_ENABLE_RESET_VALUE), REG(RESERVE_RESET_VALUE), REG(HEADROOM_RESET_VALUE),
                                REG(THRESHOLD_SHIFT_RESET_VALUE)}}};
    for (uint32_t number = 1; number < PORTS; number++) section.port[number] = section.port[0];
    begin_set_up(core, bus);
    find_section(core, &reader, guid, &section);
    take_writes(core, reader, &section);
    check_section(core, &section);
    if (begin_writes(core)) return core->status;
    if (section.has_settings) put_reset_values(core);
    put_tables(core);
    take_writes(core, reader, &section);
    put(core, REG(LID_COUNT), core->lid_count);
    return core->status;
}

/* Registers by name. */

static int is_named(const struct reg *reg, const char *name) {
    const char *own = reg->name;
    while (*own && *own == *name) own++, name++;
    return *own == *name;
}

/* `port` is a null pointer for a register that all ports share. */
static uint32_t address_of(struct weir_switch *core, const uint32_t *port, const char *name) {
    if (begin(core)) return 0;
    if (port) require_range(core, "port", *port, 0, PORTS - 1);
    EACH_REGISTER(reg) {
        if (!is_named(reg, name)) continue;
        REQUIRE(core, port || !is_of_port(reg), "%s is a register of each port", name);
        REQUIRE(core, !port || is_of_port(reg), "%s is a register that all ports share", name);
        return reg->address + (port ? *port * PORT_STRIDE : 0);
    }
    fail(core, WEIR_SWITCH_BAD_VALUE, "no register is named %s", name);
    return 0;
}

static int get_named(struct weir_switch *core, const uint32_t *port, const char *name, uint32_t *value) {
    uint32_t address = address_of(core, port, name);
    if (!core->status) *value = get(core, address);
    return core->status;
}

static int set_named(struct weir_switch *core, const uint32_t *port, const char *name, uint32_t value) {
    uint32_t address = address_of(core, port, name);
    REQUIRE(core, setting_at(address), "%s is read only", name);
    REQUIRE(core, address != REG(LID_COUNT), "lid_count follows the routes");
    if (!core->status) put(core, address, value);
    return core->status;
}

int weir_switch_get(struct weir_switch *core, const char *name, uint32_t *value) {
    return get_named(core, NULL, name, value);
}

int weir_switch_set(struct weir_switch *core, const char *name, uint32_t value) {
    return set_named(core, NULL, name, value);
}

int weir_switch_port_get(struct weir_switch *core, uint32_t port, const char *name, uint32_t *value) {
    return get_named(core, &port, name, value);
}

int weir_switch_port_set(struct weir_switch *core, uint32_t port, const char *name, uint32_t value) {
    return set_named(core, &port, name, value);
}

const char *weir_switch_counter_name(unsigned number) {
    EACH_REGISTER(reg) if (reg->kind == COUNTER && !number--) return reg->name;
    return NULL;
}
