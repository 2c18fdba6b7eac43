// switch_checks CASE: runs the switch's driver against a Verilated core.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <vector>

#include "ports.h"

#define CHECK(holds) \
    ((holds) ? (void)0 : (printf("line %d: not %s\nerror: %s\n", __LINE__, #holds, driver->error), exit(1)))
// A refusal must come before any write.
#define FAILS(call, status, text) \
    (writes = 0, CHECK((call) == WEIR_CORE_##status && strstr(driver->error, text) && !writes))
#define P WEIR_CORE_PORT

namespace {

using Routes = std::vector<weir_core_route>;
constexpr uint32_t PORTS = WEIR_CORE_EXPORT_PORTS;
Switch core;
weir_core *const driver = &core.driver;
unsigned writes;
weir_core_bus bus{core.bus().read, [](void *, uint32_t at, uint32_t value) { return writes++, core.write(at, value); },
                  static_cast<Core *>(&core)};
char **arguments;

weir_core_route ipv4(uint8_t b, uint8_t c, uint8_t d, uint32_t ports) { return {{10, b, c, d}, {}, 0, ports}; }
weir_core_route ipv6(uint8_t net, uint8_t host, uint32_t ports) {
    return {{}, {0x20, 1, 0xd, 0xb8, 0, 0, 0, net, 0, 0, 0, 0, 0, 0, 0, host}, 0, ports};
}
weir_core_route lid(uint32_t number, uint32_t ports) { return {{}, {}, number, ports}; }

int open(const Routes &routes, const weir_core_config &config = weir_core_default_config()) {
    return weir_core_open(driver, &bus, &config, routes.data(), routes.size());
}

int load(const std::string &text, uint64_t guid = 1) {
    return weir_core_load(driver, &bus, text.data(), text.size(), guid);
}

uint32_t get(const char *name) {
    uint32_t value = 0;
    CHECK(!weir_core_get(driver, name, &value));
    return value;
}

uint32_t get(uint32_t port, const char *name) {
    uint32_t value = 0;
    CHECK(!weir_core_port_get(driver, port, name, &value));
    return value;
}

// A UDP frame of priority 3 for RoCEv2's port, without ECT. `number` is its source port, and so its flow.
std::string frame(uint32_t destination, uint16_t number, size_t length = 100) {
    std::string bytes(length, 0);
    auto put = [&](size_t at, size_t value) { bytes[at] = value >> 8, bytes[at + 1] = value; };
    put(12, 0x800), put(14, 0x4560), put(16, length - 14), put(22, 0x4011), put(26, 0xa00), put(28, 999);
    put(30, destination >> 16), put(32, destination), put(34, number), put(36, 4791), put(38, length - 34);
    return bytes;
}

// The ports by which many flows to this address leave. Each frame must leave unchanged, or else none.
uint32_t ports_to(uint32_t destination) {
    std::multiset<std::string> sent, left;
    uint32_t ports = 0;
    for (uint16_t flow = 0; flow < 40; flow++)
        core.ports[0].source.frames.push_back({0, *sent.insert(frame(destination, flow))});
    CHECK(core.drain());
    for (uint32_t port = 0; port < PORTS; port++)
        for (const Frame &it : std::exchange(core.ports[port].sink.frames, {})) ports |= P(port), left.insert(it.bytes);
    CHECK(!ports || left == sent);
    return ports;
}

void forwards_by_the_low_16_bits() {
    CHECK(!open({ipv4(1, 0, 1, P(1)), ipv4(2, 1, 1, P(2)), ipv4(3, 0, 1, P(1)), ipv6(0, 1, P(1)), ipv6(7, 9, P(3)),
                 lid(5, P(2) | P(3)), lid(6, P(1) | P(2) | P(3)), lid(7, P(2) | P(3)), lid(0, P(0))}));
    CHECK(ports_to(0x0a010001) == P(1) && ports_to(0x0a030001) == P(1) && ports_to(0x0a020101) == P(2));
    CHECK(ports_to(9) == P(3) && ports_to(0x0a000000) == P(0));
    CHECK(ports_to(5) == (P(2) | P(3)) && ports_to(6) == (P(1) | P(2) | P(3)) && ports_to(7) == (P(2) | P(3)));
    CHECK(driver->routes[5] == driver->routes[7] && get("lid_count") == 0x102);
    CHECK(!ports_to(4) && !ports_to(0x102) && get(0, "rx_unroutable") == 80 && get(0, "rx_packets_phy") == 400);
}

void sets_up_anew_whatever_was_there() {
    weir_core_config config = weir_core_default_config();
    config.with_encc = config.with_deflection = config.without_ecn = 1, config.control_priority = 7;
    config.lossless_priorities = 0x40, config.ports[2].delay_ns = 1250, config.ports[3].cable_m = 250;
    CHECK(!open({lid(9, P(1))}, config) && !weir_core_set(driver, "pause_refresh", 99));
    CHECK(get("notice_priorities") == 0x7f && get("control_priority") == 7 && get("class_map") == 0x12111111);
    CHECK(get(2, "headroom") == get(1, "headroom") + 25000 && get(3, "headroom") == get(2, "headroom"));
    CHECK(get(1, "ecn_kmin") == WEIR_CORE_ECN_KMIN_MOST && get(1, "deflection_threshold") < 5000);
    CHECK(!open({lid(3, P(2))}) && !ports_to(9) && ports_to(3) == P(2));
    CHECK(!get("notice_priorities") && get("pause_refresh") == WEIR_CORE_PAUSE_REFRESH_RESET_VALUE);
    CHECK(get(1, "deflection_threshold") == WEIR_CORE_DEFLECTION_THRESHOLD_RESET_VALUE);
}

void refuses_by_name() {
    uint32_t value;
    FAILS(weir_core_get(driver, "pool_used", &value), BAD_VALUE, "the core is not open");
    FAILS(open({ipv4(0, 0, 2, P(2)), ipv4(0, 0, 3, P(1)), ipv4(1, 0, 3, P(2))}), BAD_VALUE,
          "10.0.0.3 and 10.1.0.3 have different ports, but the same low 16 bits");
    FAILS(open({ipv6(0, 3, P(1)), ipv6(0xa, 3, P(1) | P(2))}), BAD_VALUE, "2001:db8::3 and 2001:db8:0:a::3 have");
    FAILS(open({lid(0, P(1)), ipv6(0, 0, P(2))}), BAD_VALUE, "LID 0 and 2001:db8:: have");
    FAILS(open({ipv4(0, 4, 0, P(1))}), NO_ROOM, "10.0.4.0 needs a table of 1025 LIDs, but this export has 1024");
    FAILS(open({lid(65536, P(1))}), BAD_VALUE, "LID 65536 has more than 16 bits");
    FAILS(open({lid(1, P(1) | P(31))}), BAD_VALUE, "LID 1 has port 31, but the last is 3");
    FAILS(open({lid(1, 0)}), BAD_VALUE, "LID 1 has no ports");
    FAILS(open({{{10, 0, 0, 1}, {}, 1, P(1)}}), BAD_VALUE, "10.0.0.1 has more than one of");
#define REFUSES(change, status, text)                         \
    do {                                                      \
        weir_core_config config = weir_core_default_config(); \
        change;                                               \
        FAILS(open({lid(1, P(1))}, config), status, text);    \
    } while (0)
    REFUSES(config.clock_hz = 0, BAD_VALUE, "clock_hz is 0, but must be from 100000000 to 1000000000");
    REFUSES(config.clock_hz = 100000000, BAD_VALUE, "rate_mbps of port 0 is 100000, but must be from 1000 to 51100");
    REFUSES(config.ports[3].rate_mbps = 400000, BAD_VALUE, "rate_mbps of port 3 is 400000");
    REFUSES(config.ports[2].cable_m = 10000, NO_ROOM, "port 2, at 100000 Mb/s with a delay of 50000 ns");
    REFUSES(config.ports[2].cable_m = UINT32_MAX, BAD_VALUE, "cable_m of port 2");
    REFUSES(config.ports[1].ecn_kmin_bytes = 300000, BAD_VALUE, "ecn_kmin_bytes of port 1 is 300000");
    REFUSES(config.ports[1].ecn_pmax_ppm = 1000001, BAD_VALUE, "ecn_pmax_ppm of port 1");
    REFUSES(config.max_frame = 20000, BAD_VALUE, "max_frame is 20000");
    REFUSES(config.lossless_priorities = 0x48, BAD_VALUE, "priority 6, which is for control frames");
    REFUSES(config.control_priority = 99, BAD_VALUE, "control_priority is 99");
    REFUSES(config.mac[0] = 0, BAD_VALUE, "mac is missing");
    REFUSES((config.with_encc = 1, config.round_trip_ns = 0), BAD_VALUE, "round_trip_ns is 0");
    REFUSES((config.with_encc = 1, config.max_frame = 1000), BAD_VALUE, "path_mtu is 1024, but its packets are longer");

    CHECK(!open({lid(1, P(1))}));
    FAILS(weir_core_set_route(driver, 1, P(4)), BAD_VALUE, "LID 1 has port 4");
    FAILS(weir_core_set_route(driver, 1024, P(1)), NO_ROOM, "LID 1024 needs a table");
    FAILS(weir_core_get(driver, "pool", &value), BAD_VALUE, "no register is named pool");
    FAILS(weir_core_get(driver, "headroom", &value), BAD_VALUE, "headroom is a register of each port");
    FAILS(weir_core_port_get(driver, 0, "pool_used", &value), BAD_VALUE, "all ports share");
    FAILS(weir_core_port_get(driver, 4, "headroom", &value), BAD_VALUE, "port is 4, but must be from 0 to 3");
    FAILS(weir_core_port_set(driver, 2, "paused", 0), BAD_VALUE, "paused is read only");
    FAILS(weir_core_port_set(driver, 2, "ecn_pmax", 65537), BAD_VALUE, "ecn_pmax of port 2 is 65537");
    FAILS(weir_core_set(driver, "class_map", 0x131), BAD_VALUE, "0x131, but this export takes hex digits up to 2");
    FAILS(weir_core_set(driver, "lid_count", 9), BAD_VALUE, "lid_count follows the routes");
    CHECK(!weir_core_port_set(driver, 2, "ecn_pmax", 7) && core.read(WEIR_CORE_ECN_PMAX(2)) == 7);
    FAILS(open({lid(1, 0)}), BAD_VALUE, "no ports");
    CHECK(ports_to(1) == P(1));
}

void reports_another_core_and_a_refused_write() {
    const weir_core_bus sound = bus;
    bus.read = [](void *, uint32_t at) { return core.read(at) + (at == WEIR_CORE_CLASS_WORDS); };
    FAILS(open({}), BAD_ACCESS, "class_words reads");
    bus.read = [](void *, uint32_t) { return UINT32_MAX; };
    FAILS(open({}), BAD_ACCESS, "identity reads 0xffffffff");
    bus = sound;
    bus.write = [](void *, uint32_t at, uint32_t value) {
        return at == WEIR_CORE_ECN_SEED(1) ? 0 : core.write(at, value);
    };
    CHECK(open({lid(1, P(1))}) == WEIR_CORE_BAD_ACCESS && strstr(driver->error, "for ecn_seed") && !ports_to(1));
    bus.write = [](void *, uint32_t at, uint32_t value) {
        return at == WEIR_CORE_ROUTE(1) ? 2 : core.write(at, value);
    };
    CHECK(open({lid(1, P(1))}) == WEIR_CORE_BAD_ACCESS && strstr(driver->error, "0x10001 for the entry at 0x40004"));
    FAILS(weir_core_set_route(driver, 0, P(1)), BAD_VALUE, "the core is not open");
}

void changes_routes_while_frames_flow() {
    // Port 0 is in no route, and LID 2 shares the first group, so that its members must stay.
    const uint32_t routes[] = {P(1) | P(2), P(2) | P(3), P(1), P(1) | P(2) | P(3), P(1) | P(3), P(3)};
    CHECK(!open({lid(1, routes[0]), lid(2, routes[0])}));
    for (uint16_t flow = 0; flow < 3000; flow++) core.ports[0].source.frames.push_back({0, frame(1, flow)});
    size_t changes = 0, left = 0;
    while (!core.ports[0].source.frames.empty()) CHECK(!weir_core_set_route(driver, 1, routes[++changes % 6]));
    CHECK(core.drain() && changes > 100 && core.ports[0].sink.frames.empty());
    for (uint32_t port = 1; port < PORTS; port++) {
        CHECK(core.ports[port].sink.frames.size() > 300);
        left += std::exchange(core.ports[port].sink.frames, {}).size();
    }
    CHECK(left == 3000 && ports_to(2) == routes[0]);
    for (uint32_t ports : routes) CHECK(!weir_core_set_route(driver, 1, ports) && ports_to(1) == ports);
    CHECK(!weir_core_set_route(driver, 1, 0) && !ports_to(1));

    core.write(WEIR_CORE_ROUTE(50), 0x10001);
    CHECK(!weir_core_set_route(driver, 60, P(3)) && ports_to(60) == P(3) && !ports_to(50));
}

const std::string HEADING = "weir_switch registers version 1\n";
const std::string TABLES = HEADING + "# \"a\"\nswitch 0x1 ports 4 lids 2\n0x40000 0x00010003\n0x40004 0x00020000\n"
                                     "0x04000 0x1\n0x04004 0x2\n0x05000 0x6\n0x00108 0x00000002\n";

std::string with(std::string text, const std::string &from, const std::string &to) {
    for (size_t at = 0; (at = text.find(from, at)) != text.npos; at += to.size()) text.replace(at, from.size(), to);
    return text;
}

void loads_a_file_however_it_was_saved() {
    for (const std::string &text :
         {"\xef\xbb\xbf" + with(TABLES, "\n", " \t\r\n"), with(TABLES, "\n", "\r"), with(TABLES, " ", "\t "),
          "\n# mine\n" + with(TABLES, "\n", "\n\n  "), TABLES.substr(0, TABLES.size() - 1), with(TABLES, "0x", "0X"),
          with(TABLES, "0x", ""), with(TABLES, "# ", "refused 0x2 why\n# ") + "switch 0x3 ports 9 lids 0\n"}) {
        CHECK(!open({}) && !ports_to(0));
        CHECK(!load(text) && ports_to(0) == P(3) && ports_to(1) == (P(1) | P(2)));
    }
    CHECK(!weir_core_set_route(driver, 0, P(2) | P(3)) && ports_to(0) == (P(2) | P(3)) && ports_to(1) == (P(1) | P(2)));
}

void keeps_the_settings_only_under_a_file_of_tables() {
    CHECK(!open({}) && !weir_core_set(driver, "ecmp_seed", 7));
    CHECK(!load(TABLES) && get("ecmp_seed") == 7);
    CHECK(!load(with(TABLES, "0x00108", "0x01100 0x3e8\n0x00108")) && get(1, "line_rate") == 1000 && !get("ecmp_seed"));
}

void refuses_a_file_by_its_line() {
    auto plus = [](const char *line) { return with(TABLES, "0x00108", std::string(line) + "\n0x00108"); };
    FAILS(load(""), BAD_VALUE, "expected \"weir_switch registers version 1\"");
    FAILS(load(std::string("\xff\xfew\0e\0", 6)), BAD_VALUE, "in ASCII or UTF-8");
    FAILS(load(with(TABLES, "version 1", "version 2")), BAD_VALUE, "line 1: the file has version 2");
    FAILS(load(TABLES, 0xabcdef0123456789), BAD_VALUE, "no switch with the GUID 0xabcdef0123456789");
    FAILS(load(HEADING + "refused 0x1 it is too large\r\n"), BAD_VALUE, "no writes for this switch: it is too large");
    FAILS(load(with(TABLES, "ports 4", "ports 5")), NO_ROOM, "line 3: the switch needs 5 ports, but this export has 4");
    FAILS(load(with(TABLES, "lids 2", "lids 1025")), NO_ROOM, "needs 1025 LIDs");
    FAILS(load(with(TABLES, " lids 2", "")), BAD_VALUE, "line 3: expected \"switch GUID");
    FAILS(load(with(with(TABLES, "\n", "\r\n"), "0x00010003", "0x10004")), BAD_VALUE, "line 4: 0x10004 is not a route");
    FAILS(load(with(TABLES, "0x00020000", "0x203ff")), BAD_VALUE, "0x203ff is not a route");
    FAILS(load(with(TABLES, "0x40000 0x00010003\n", "")), BAD_VALUE, "the route of LID 1 comes before that of LID 0");
    FAILS(load(with(TABLES, "0x04004 0x2\n", "")), BAD_VALUE, "LID 1's group lacks member 1");
    FAILS(load(with(TABLES, "0x04004 0x2", "0x04004 0x4")), BAD_VALUE, "a member is 4");
    FAILS(load(with(TABLES, "0x6", "0x7")), BAD_VALUE, "LID 1's group lacks the set of its ports");
    FAILS(load(with(TABLES, "0x6", "0x16")), BAD_VALUE, "0x16 is not a set");
    FAILS(load(TABLES + "0x0010c 0x1\n"), BAD_VALUE, "line 10: only another switch may follow");
    FAILS(load(plus("0x0010c 0x100000000")), BAD_VALUE, "line 9: expected an address and a value");
    FAILS(load(plus("0x0010c 0x")), BAD_VALUE, "line 9: expected an address and a value");
    FAILS(load(plus("0x40001 0x1")), BAD_VALUE, "0x40001 is not the address of a register");
    FAILS(load(plus("0x00004 0x1")), BAD_VALUE, "0x4 is neither a setting nor an entry");
    FAILS(load(plus("0x01400 0x3e8")), BAD_VALUE, "0x1400 is neither a setting nor an entry");
    FAILS(load(plus("0x01100 0x1")), BAD_VALUE, "line 9: line_rate of port 1 is 1, but must be from 1000");
    FAILS(load(plus("0x00114 0x3111")), BAD_VALUE, "class_map is 0x3111");
    FAILS(load(plus("0x00118 0x1000000")), NO_ROOM, "port 0 needs more storage than this export has");
    for (size_t length = 0; length + 1 < TABLES.size(); length++) FAILS(load(TABLES.substr(0, length)), BAD_VALUE, "");
}

// FILE GUID: loads that switch, or prints why not and ends.
void load_file(char **words) {
    std::stringstream text;
    text << std::ifstream(words[0]).rdbuf();
    if (load(text.str(), strtoull(words[1], nullptr, 0))) puts(driver->error), exit(0);
}

// FILE GUID LIDS: prints the set of ports by which each LID leaves.
void print_routes() {
    load_file(arguments), arguments += 2;
    for (int number = 0; number < atoi(*arguments); number++) printf("%u\n", ports_to(number));
}

// FILE GUID RESPONSE_NS LENGTH COUNT LID INPUT...: each input sends so many frames. Prints each counter of each port.
void print_flood() {
    load_file(arguments), arguments += 2;
    core.connect(atof(arguments[0]));
    const int length = atoi(arguments[1]), count = atoi(arguments[2]), destination = atoi(arguments[3]);
    for (char **input = arguments + 4; *input; input++)
        for (int number = 0; number < count; number++)
            core.ports[atoi(*input)].source.frames.push_back({0, frame(destination, number, length)});
    CHECK(core.drain());
    printf("delivered");
    for (const Port &port : core.ports) printf(" %zu", port.sink.frames.size());
    for (unsigned number = 0; const char *name = weir_core_counter_name(number); number++) {
        printf("\n%s", name);
        for (uint32_t port = 0; port < PORTS; port++) printf(" %u", get(port, name));
    }
}

}  // namespace

int main(int, char **words) {
#define CASE(name) {#name, name}
    std::map<std::string, void (*)()> cases{CASE(forwards_by_the_low_16_bits),
                                            CASE(sets_up_anew_whatever_was_there),
                                            CASE(refuses_by_name),
                                            CASE(reports_another_core_and_a_refused_write),
                                            CASE(changes_routes_while_frames_flow),
                                            CASE(loads_a_file_however_it_was_saved),
                                            CASE(keeps_the_settings_only_under_a_file_of_tables),
                                            CASE(refuses_a_file_by_its_line),
                                            CASE(print_routes),
                                            CASE(print_flood)};
    arguments = words + 2;
    cases.at(words[1])();
}
