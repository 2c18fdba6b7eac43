// Frames into and out of a 512-bit stream.
#pragma once

#include <deque>
#include <string>
#include <utility>

#include "verilated.h"

constexpr size_t BEAT = 64, WIRE_OVERHEAD = 24;

struct Frame {
    // When its first beat may enter, or has left.
    uint64_t cycle;
    std::string bytes;
};

struct Source {
    std::deque<Frame> frames;
    size_t offset = 0;

    void drive(uint64_t cycle, CData &valid, VlWide<16> &data, QData &keep, CData &last) {
        valid = !frames.empty() && frames.front().cycle <= cycle;
        if (!valid) return;
        size_t length = frames.front().bytes.copy(reinterpret_cast<char *>(data.data()), BEAT, offset);
        keep = ~QData{0} >> (BEAT - length);
        last = offset + length == frames.front().bytes.size();
    }

    void advance() {
        if ((offset += BEAT) < frames.front().bytes.size()) return;
        frames.pop_front();
        offset = 0;
    }
};

struct Sink {
    std::deque<Frame> frames;
    Frame partial;

    void take(uint64_t cycle, const VlWide<16> &data, QData keep, bool last) {
        if (partial.bytes.empty()) partial.cycle = cycle;
        partial.bytes.append(reinterpret_cast<const char *>(data.data()), __builtin_popcountll(keep));
        if (last) frames.push_back(std::exchange(partial, {}));
    }
};
