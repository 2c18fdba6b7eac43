// A Verilated switch of four ports, each with a peer that keeps to the link's rate and obeys PFC.
#pragma once

#include <algorithm>

#include "core.h"
#include "frames.h"

struct Port {
    CData &rx_valid;
    VlWide<16> &rx_data;
    QData &rx_keep;
    CData &rx_last, &tx_valid, &tx_ready;
    VlWide<16> &tx_data;
    QData &tx_keep;
    CData &tx_last;
    Source source{};
    // It gets no PFC frames, as with a MAC.
    Sink sink{};
    double bytes_per_cycle = BEAT;
    // The cycles from a PFC frame's leaving until the first that the peer could have spared arrives.
    uint64_t response = 0;
    // The bytes that have yet to cross the wire, in each direction.
    double arriving = 0, leaving = 0;
    // A pause stops all of the peer's frames, and lasts until it is ended.
    bool is_paused = false;
    std::deque<std::pair<uint64_t, bool>> pauses{};

    void sample(uint64_t cycle) {
        if (rx_valid) arriving += __builtin_popcountll(rx_keep) + WIRE_OVERHEAD * rx_last, source.advance();
        if (!tx_valid || !tx_ready) return;
        leaving += __builtin_popcountll(tx_keep) + WIRE_OVERHEAD * tx_last;
        sink.take(cycle, tx_data, tx_keep, tx_last);
        if (!tx_last || sink.frames.back().bytes.compare(12, 2, "\x88\x08")) return;
        pauses.push_back({cycle + response, sink.frames.back().bytes.substr(18, 16) != std::string(16, 0)});
        sink.frames.pop_back();
    }

    void drive(uint64_t cycle) {
        for (; !pauses.empty() && pauses.front().first <= cycle; pauses.pop_front()) is_paused = pauses.front().second;
        arriving = std::max(arriving - bytes_per_cycle, 0.0), leaving = std::max(leaving - bytes_per_cycle, 0.0);
        tx_ready = leaving < BEAT;
        rx_valid = 0;
        if (source.offset || (arriving < BEAT && !is_paused)) source.drive(cycle, rx_valid, rx_data, rx_keep, rx_last);
    }
};

#define PORT(n)                                                                                                   \
    {top.s_axis_rx_##n##_tvalid, top.s_axis_rx_##n##_tdata,  top.s_axis_rx_##n##_tkeep, top.s_axis_rx_##n##_tlast, \
     top.m_axis_tx_##n##_tvalid, top.m_axis_tx_##n##_tready, top.m_axis_tx_##n##_tdata, top.m_axis_tx_##n##_tkeep, \
     top.m_axis_tx_##n##_tlast}

struct Switch : Core {
    Port ports[WEIR_CORE_EXPORT_PORTS]{PORT(0), PORT(1), PORT(2), PORT(3)};
    uint64_t last_beat = 0;

    Switch() {
        sample = [this] {
            for (Port &port : ports) {
                if (port.rx_valid || port.tx_valid) last_beat = cycle;
                port.sample(cycle);
            }
        };
        drive = [this] {
            for (Port &port : ports) port.drive(cycle);
        };
    }

    // Gives each link the rate that its port has been set up for.
    void connect(double response_ns) {
        double cycles_per_us = 4294967296.0 / read(WEIR_CORE_CLOCK_PERIOD);
        for (uint32_t number = 0; number < WEIR_CORE_EXPORT_PORTS; number++) {
            ports[number].bytes_per_cycle = read(WEIR_CORE_LINE_RATE(number)) / 8.0 / cycles_per_us;
            ports[number].response = response_ns * cycles_per_us / 1000;
        }
    }

    // Runs until the peers have sent their frames and the switch is silent. Returns false if that does not happen.
    bool drain() {
        auto has_frames = [](const Port &port) { return !port.source.frames.empty(); };
        for (uint64_t end = cycle + 1000000; cycle < end; tick())
            if (cycle > last_beat + 500 && std::none_of(ports, std::end(ports), has_frames)) return true;
        return false;
    }
};
