// The in-line core's four frame streams as queues, and the driver's calls, for ctypes.
#include <algorithm>
#include <cstring>

#include "core.h"
#include "frames.h"

namespace {

// Each pair is the engine's side, and then the MAC's.
struct Streams : Core {
    Source sources[2];
    Sink sinks[2];
    uint64_t last_beat = 0;
    // The bytes that the MAC has yet to put on the wire.
    double unsent = 0, bytes_per_cycle = BEAT;

    Streams() {
        sample = [this] {
            bool is_sent = top.m_axis_tx_tvalid && top.m_axis_tx_tready;
            if (top.s_axis_tx_tvalid && top.s_axis_tx_tready) sources[0].advance();
            if (top.s_axis_rx_tvalid) sources[1].advance();
            if (top.m_axis_rx_tvalid)
                sinks[0].take(cycle, top.m_axis_rx_tdata, top.m_axis_rx_tkeep, top.m_axis_rx_tlast);
            if (is_sent) sinks[1].take(cycle, top.m_axis_tx_tdata, top.m_axis_tx_tkeep, top.m_axis_tx_tlast);
            if (is_sent) unsent += __builtin_popcountll(top.m_axis_tx_tkeep) + WIRE_OVERHEAD * top.m_axis_tx_tlast;
            if (top.s_axis_tx_tvalid || top.s_axis_rx_tvalid || top.m_axis_tx_tvalid) last_beat = cycle;
        };
        drive = [this] {
            unsent = std::max(unsent - bytes_per_cycle, 0.0);
            top.m_axis_tx_tready = unsent < BEAT;
            sources[0].drive(cycle, top.s_axis_tx_tvalid, top.s_axis_tx_tdata, top.s_axis_tx_tkeep,
                             top.s_axis_tx_tlast);
            sources[1].drive(cycle, top.s_axis_rx_tvalid, top.s_axis_rx_tdata, top.s_axis_rx_tkeep,
                             top.s_axis_rx_tlast);
        };
    }
};

}  // namespace

extern "C" {

Streams *create() { return new Streams; }
void destroy(Streams *core) { delete core; }
weir_core *driver(Streams *core) { return &core->driver; }
const char *last_error(Streams *core) { return core->driver.error; }
uint64_t cycle(Streams *core) { return core->cycle; }

int open_port(Streams *core, uint32_t clock_hz, const char *mac, const char *ipv4, const char *ipv6, int without_pfc) {
    weir_core_bus bus = core->bus();
    weir_core_port port = weir_core_default_port();
    port.clock_hz = clock_hz;
    port.without_pfc = without_pfc;
    memcpy(port.mac, mac, sizeof port.mac);
    memcpy(port.ipv4, ipv4, sizeof port.ipv4);
    memcpy(port.ipv6, ipv6, sizeof port.ipv6);
    core->bytes_per_cycle = port.line_rate_mbps * 1e6 / 8 / clock_hz;
    return weir_core_open(&core->driver, &bus, &port);
}

int add_qp(Streams *core, uint32_t algorithm, uint32_t mtu, uint32_t window_bytes, uint32_t local_qpn,
           uint32_t peer_qpn, const char *peer_mac, const char *peer_ip, int ip_length) {
    weir_core_qp qp = weir_core_default_qp();
    qp.algorithm = algorithm;
    qp.mtu = mtu;
    qp.window_bytes = window_bytes;
    qp.local_qpn = local_qpn;
    qp.peer_qpn = peer_qpn;
    memcpy(qp.peer_mac, peer_mac, sizeof qp.peer_mac);
    memcpy(ip_length == sizeof qp.peer_ipv4 ? qp.peer_ipv4 : qp.peer_ipv6, peer_ip, ip_length);
    return weir_core_add_qp(&core->driver, &qp);
}

void run_until(Streams *core, uint64_t cycle) {
    while (core->cycle < cycle) core->tick();
}

// Whether it has no frame, and has had none for longer than it takes to answer one.
int is_idle(Streams *core) {
    return core->sources[0].frames.empty() && core->sources[1].frames.empty() && core->cycle > core->last_beat + 200 &&
           !core->read(WEIR_CORE_BUFFER_USED) && core->cycle > core->last_beat + 200;
}

void push(Streams *core, int side, uint64_t cycle, const char *bytes, int length) {
    core->sources[side].frames.push_back({cycle, std::string(bytes, length)});
}

// Returns the frame's length, or 0 if there is none.
int pop(Streams *core, int side, uint64_t *cycle, char *bytes, int room) {
    std::deque<Frame> &frames = core->sinks[side].frames;
    if (frames.empty()) return 0;
    *cycle = frames.front().cycle;
    int length = frames.front().bytes.copy(bytes, room);
    frames.pop_front();
    return length;
}
}
