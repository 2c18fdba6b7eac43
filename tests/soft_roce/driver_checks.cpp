// driver_checks CASE: runs the driver against a Verilated core.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

#include "core.h"

#define CHECK(holds) \
    ((holds) ? (void)0 : (printf("line %d: not %s\nerror: %s\n", __LINE__, #holds, driver->error), exit(1)))
#define FAILS(call, status, text) CHECK((call) == WEIR_CORE_##status && strstr(driver->error, text))

namespace {

constexpr int QPS = WEIR_CORE_EXPORT_QPS;
Core core;
weir_core *const driver = &core.driver;
weir_core_bus bus = core.bus();
char **arguments;

uint32_t get(const char *name) {
    uint32_t value = 0;
    CHECK(!weir_core_get(driver, name, &value));
    return value;
}

uint32_t rate(int index) {
    uint32_t mbps = 0;
    CHECK(!weir_core_qp_rate(driver, index, &mbps));
    return mbps;
}

weir_core_port usual_port() {
    weir_core_port port = weir_core_default_port();
    memcpy(port.mac, "\x02\x11\x22\x33\x44\x55", 6);
    memcpy(port.ipv4, "\xc0\x00\x02\x01", 4);
    memcpy(port.ipv6, "\x20\x01\x0d\xb8\1\2\3\4\5\6\7\0\0\0\0\1", 16);
    return port;
}

weir_core_qp usual_qp(uint32_t qpn, uint8_t host = 2, uint32_t algorithm = WEIR_CORE_ALGORITHM_DCQCN) {
    weir_core_qp qp = weir_core_default_qp();
    qp.algorithm = algorithm;
    qp.local_qpn = 0xab0000 + qpn;
    qp.peer_qpn = qpn;
    memcpy(qp.peer_mac, "\x02\x66\x77\x88\x99\xaa", 6);
    memcpy(qp.peer_ipv4, "\xc0\x00\x02", 3);
    qp.peer_ipv4[3] = host;
    return qp;
}

int open(weir_core_port port = usual_port()) { return weir_core_open(driver, &bus, &port); }
int add(weir_core_qp qp) { return weir_core_add_qp(driver, &qp); }

void sets_up_a_port() {
    weir_core_port port = usual_port();
    port.clock_hz = 70000000, port.line_rate_mbps = 25000, port.vlan = 7, port.round_trip_ns = 3100;
    port.timeout_us = 4195, port.without_pfc = 1;
    CHECK(!open(port));
    CHECK(get("clock_period") == 61356676 && get("line_rate") == 25000 && get("pacer_slack") == 10);
    CHECK(get("mac_high") == 0x0211 && get("mac_low") == 0x22334455 && get("ip_address") == 0xc0000201);
    CHECK(get("ipv6_address_0") == 0x20010db8 && get("ipv6_address_2") == 0x05060700 && get("ipv6_address_3") == 1);
    CHECK(get("cnp_tagged") && get("cnp_vlan") == 7 && get("packet_overhead") == 86 && get("encc_round_trip") == 56);
    CHECK(get("roce_slow_restart_en") && get("cnp_on_out_of_sequence"));
#ifdef WEIR_CORE_HOLD_LIMIT
    CHECK(get("hold_limit") == 1835);
#else
    CHECK(get("roce_adp_retrans_en") && get("adp_retrans_min") == 4 && get("adp_retrans_max") == 10);
#endif
    CHECK(add(usual_qp(1)) == 0 && !weir_core_set(driver, "rpg_gd", 10) && get("rpg_gd") == 10);

    // Opening again leaves nothing of all that.
    CHECK(!open() && get("clock_period") == WEIR_CORE_CLOCK_PERIOD_RESET_VALUE && get("rpg_gd") == 11);
    CHECK(!get("cnp_tagged") && !get("roce_slow_restart_en") && !get("qp_count"));
    CHECK(add(usual_qp(2)) == 0 && add(usual_qp(1)) == 1 && rate(1) == 100000);
}

void adds_changes_and_removes() {
    weir_core_qp qp = usual_qp(9);
    CHECK(!open() && add(usual_qp(8)) == 0);
    qp.dscp = 40, qp.rate_mbps = 7000, qp.window_bytes = 50000, qp.mtu = 2048;
    CHECK(add(qp) == 1 && rate(1) == 7000 && get("watch_window") == 50000 && rate(0) == 100000);
    CHECK(get("qp_priority") == 5 && get("qp_mtu") == 2048 && get("qp_count") == 2);
    CHECK(get("qp_local_qpn") == 0xab0009 && get("qp_peer_qpn") == 9 && get("qp_peer_ip") == 0xc0000202);
    CHECK(get("qp_peer_mac_high") == 0x0266 && get("qp_peer_mac_low") == 0x778899aa);
    qp.rate_mbps = 8000, qp.priority = 2;
    CHECK(!weir_core_change_qp(driver, 1, &qp) && rate(1) == 8000 && get("qp_priority") == 2);
    // The window is now 5 us at that rate.
    CHECK(!weir_core_choose_algorithm(driver, 1, WEIR_CORE_ALGORITHM_ENCC) && rate(1) == 8000);
    CHECK(get("watch_window") == (5000 | 1));
    CHECK(!weir_core_remove_qp(driver, 1) && !get("watch_effective_rate"));
    FAILS(weir_core_remove_qp(driver, 1), BAD_VALUE, "index is 1, which no QP has");
    memset(qp.peer_ipv4, 0, 4), memcpy(qp.peer_ipv6, usual_port().ipv6, 15), qp.peer_ipv6[15] = 2;
    CHECK(add(qp) == 1 && get("qp_ipv6") && get("qp_peer_ipv6_1") == 0x01020304 && get("qp_peer_ipv6_3") == 2);
    CHECK(!weir_core_choose_algorithm(driver, 1, WEIR_CORE_ALGORITHM_DART) && get("watch_window") == (5000 | 1));
    for (int index = 2; index < QPS; index++) CHECK(add(usual_qp(64 + index)) == index);
    FAILS(add(usual_qp(1)), NO_ROOM, "all 64 QPs of this export are in use");
}

void numbers_darts_hosts() {
    auto number = [](uint32_t qpn, uint8_t host) {
        CHECK(add(usual_qp(qpn, host, WEIR_CORE_ALGORITHM_DART)) >= 0);
        return get("qp_peer_index");
    };
    CHECK(!open() && number(1, 50) == 0 && number(2, 60) == 1 && number(3, 50) == 0);
    CHECK(!weir_core_remove_qp(driver, 0) && number(4, 70) == 2);
    CHECK(!weir_core_remove_qp(driver, 1) && number(5, 80) == 1 && number(6, 50) == 0);
    weir_core_qp moved = usual_qp(4, 80, WEIR_CORE_ALGORITHM_DART);
    CHECK(!weir_core_change_qp(driver, 0, &moved) && get("qp_peer_index") == 1 && number(7, 90) == 2);
}

// Every write counts as refused, so a check that came after one would give the wrong status.
void refuses_by_name() {
    weir_core_port port;
    weir_core_qp qp;
    uint32_t value;
    auto forbid_writes = [] { driver->bus.write = [](void *, uint32_t, uint32_t) { return 1; }; };
#define PORT(change, text) (port = usual_port(), change, FAILS(open(port), BAD_VALUE, text))
#define QP(change, text) (qp = usual_qp(2), change, FAILS(add(qp), BAD_VALUE, text))
#define IPV6 memset(qp.peer_ipv4, 0, 4), qp.peer_ipv6[0] = 0x20
    FAILS(add(usual_qp(1)), BAD_VALUE, "the core is not open");
    PORT(port.clock_hz = 250, "clock_hz is 250, but must be from 64000001 to 1000000069");
    PORT(port.line_rate_mbps = 200000, "line_rate_mbps is 200000, but must be from 1 to 131071");
    PORT(memset(port.mac, 0, 6), "mac is missing");
    PORT((memset(port.ipv4, 0, 4), memset(port.ipv6, 0, 16)), "ipv4 and ipv6 are both missing");
    PORT(port.vlan = 4096, "vlan is 4096, but must be from 0 to 4095");
    PORT(port.round_trip_ns = 0, "round_trip_ns is 0");
    PORT(port.timeout_us = 14, "timeout_us is 14");
    CHECK(core.cycle == 8);

    port = usual_port(), memset(port.ipv6, 0, 16);
    CHECK(!open(port));
    QP((IPV6), "the port has no ipv6");
    CHECK(!open() && add(usual_qp(1)) == 0);
    forbid_writes();
    QP(qp.algorithm = 0, "algorithm is missing");
    QP(qp.algorithm = 6, "algorithm is 6, which this export lacks");
    QP(qp.algorithm = 35, "algorithm is 35");
    QP(qp.local_qpn = 0, "local_qpn is 0");
    QP(qp.peer_qpn = 1 << 24, "peer_qpn is 16777216, but must be from 1 to 16777215");
    QP(qp.local_qpn--, "which the QP of index 0 has");
    QP(qp.peer_qpn--, "peer_qpn is 1, which the QP of index 0 has to the same host");
    QP(memset(qp.peer_mac, 0, 6), "peer_mac is missing");
    QP(qp.peer_ipv6[0] = 0x20, "exactly one of peer_ipv4 and peer_ipv6");
    QP((IPV6, qp.peer_ipv6[0] = 0, memset(qp.peer_ipv6 + 10, 0xff, 3)), "peer_ipv6 is the GID of an IPv4 address");
    QP(qp.mtu = 3, "mtu is 3, but must be from 256 to 4096");
    QP(qp.dscp = 64, "dscp is 64");
    QP(qp.dscp = 48, "dscp gives priority 6, which is for control frames");
    QP(qp.priority = 8, "priority is 8");
    QP(qp.rate_mbps = 100001, "rate_mbps is 100001, but must be from 0 to 100000");
    QP(qp.algorithm = WEIR_CORE_ALGORITHM_FIXED, "rate_mbps is 0");
    QP(qp.window_bytes = 64, "window_bytes is 64, but must be from 1024 to 16777215");
    QP(qp.round_trip_ns = 2000000, "round_trip_ns is 2000000");
    FAILS(weir_core_choose_algorithm(driver, 0, 7), BAD_VALUE, "algorithm is 7");
    FAILS(weir_core_change_qp(driver, -1, &qp), BAD_VALUE, "index is negative");
    FAILS(weir_core_qp_rate(driver, QPS, &value), BAD_VALUE, "index is 64, but must be from 0 to 63");
    FAILS(weir_core_get(driver, "rp_cnp", &value), BAD_VALUE, "no register is named rp_cnp");
    FAILS(weir_core_get(driver, std::string(500, 'x').c_str(), &value), BAD_VALUE, "named xxx");
    CHECK(strlen(driver->error) == sizeof driver->error - 1);
    FAILS(weir_core_set(driver, "grants", 0), BAD_VALUE, "grants is read only");
    FAILS(weir_core_set(driver, "qp_load", 0), BAD_VALUE, "qp_load is set by adding or changing a QP");
    FAILS(weir_core_set(driver, "rpg_gd", 9), BAD_VALUE, "rpg_gd is 9, but must be from 10 to 11");
    CHECK(get("qp_count") == 1 && !driver->error[0]);
}

void holds_settings_to_the_loaded_qps() {
    weir_core_qp capped = usual_qp(2);
    capped.rate_mbps = 20000;
    CHECK(!open() && add(usual_qp(1)) == 0 && add(capped) == 1);
    FAILS(weir_core_set(driver, "line_rate", 10000), BAD_VALUE, "the QP of index 1 has a rate_mbps of 20000");
    FAILS(weir_core_set(driver, "cnp_802p_prio", 3), BAD_VALUE, "is 3, which is the priority of the QP of index 0");
    CHECK(get("line_rate") == 100000 && get("cnp_802p_prio") == 6 && !weir_core_set(driver, "cnp_802p_prio", 7));
    CHECK(!weir_core_set(driver, "line_rate", 25000) && rate(0) == 25000 && rate(1) == 20000);
    CHECK(get("rpg_ai_rate") == WEIR_CORE_RPG_AI_RATE_RESET_VALUE);
    capped.rate_mbps = 40000;
    FAILS(weir_core_change_qp(driver, 1, &capped), BAD_VALUE, "rate_mbps is 40000, but must be from 0 to 25000");
}

void reports_a_refused_write() {
    CHECK(!open());
    core.top.s_axil_wstrb = 1;
    FAILS(weir_core_set(driver, "rpg_gd", 10), BAD_ACCESS, "the core refused 10 for rpg_gd");
    FAILS(add(usual_qp(1)), BAD_VALUE, "the core is not open");

    // A posted write has no response.
    core.top.s_axil_wstrb = 0xf;
    bus.write = [](void *, uint32_t address, uint32_t value) { return core.write(address, value), 0; };
    CHECK(!open());
    core.top.s_axil_wstrb = 1;
    FAILS(add(usual_qp(1)), BAD_ACCESS, "the core refused 1 for qp_count");

    bus.read = [](void *, uint32_t) { return UINT32_MAX; };
    FAILS(open(), BAD_ACCESS, "identity reads 4294967295");
}

// A QP that is loaded behind the driver's back takes a peer, which the core then cannot list again.
void reports_an_unlisted_qp() {
    auto refused = [](uint32_t algorithm, const char *counter) {
        weir_core_qp taken = usual_qp(1, 2, algorithm), other = usual_qp(2, 2, algorithm);
        CHECK(!open() && add(taken) == 0 && !weir_core_remove_qp(driver, 0));
        CHECK(!core.write(WEIR_CORE_QP_COUNT, QPS) && !core.write(WEIR_CORE_QP_ALGORITHM, algorithm));
        CHECK(!core.write(WEIR_CORE_QP_LOCAL_QPN, 5) && !core.write(WEIR_CORE_QP_LOAD, QPS - 1));
        FAILS(add(taken), NO_ROOM, counter);
        CHECK(!weir_core_set(driver, "watch_qp", 0) && !get("watch_effective_rate") && add(other) == 0);
        taken.rate_mbps = 5000;
        FAILS(weir_core_change_qp(driver, 0, &taken), NO_ROOM, counter);
        CHECK(rate(0) == 100000 && get("qp_peer_qpn") == 2 && driver->qps[0].peer_qpn == 2);
    };
    refused(WEIR_CORE_ALGORITHM_ENCC, "directory_overflows rose");
#ifdef WEIR_CORE_LOOKUP_OVERFLOWS
    refused(WEIR_CORE_ALGORITHM_DCQCN, "lookup_overflows rose");
#endif
}

// RATE ROUND_TRIP REGISTER...: prints those registers, with one QP under Dart.
void print_registers() {
    weir_core_port port = usual_port();
    port.line_rate_mbps = atoi(*arguments++);
    port.round_trip_ns = atoi(*arguments++);
    CHECK(!open(port) && !add(usual_qp(1, 2, WEIR_CORE_ALGORITHM_DART)));
    while (*arguments) printf("%u\n", get(*arguments++));
}

void print_counters() {
    CHECK(!open());
    for (unsigned number = 0; const char *name = weir_core_counter_name(number); number++)
        printf("%s %u\n", name, get(name));
}

}  // namespace

int main(int, char **words) {
#define CASE(name) {#name, name}
    std::map<std::string, void (*)()> cases{
        CASE(sets_up_a_port),         CASE(adds_changes_and_removes),         CASE(numbers_darts_hosts),
        CASE(refuses_by_name),        CASE(holds_settings_to_the_loaded_qps), CASE(reports_a_refused_write),
        CASE(reports_an_unlisted_qp), CASE(print_registers),                  CASE(print_counters)};
    arguments = words + 2;
    cases.at(words[1])();
}
