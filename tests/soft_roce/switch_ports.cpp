// The switch's ports as queues of frames, and the driver's calls, for ctypes.
#include <cstring>
#include <vector>

#include "ports.h"

extern "C" {

Switch *create() { return new Switch; }
void destroy(Switch *core) { delete core; }
weir_core *driver(Switch *core) { return &core->driver; }
const char *last_error(Switch *core) { return core->driver.error; }

// Host n is on port n, and has four bytes of `ipv4` and sixteen of `ipv6`. Every priority is lossless.
int open_switch(Switch *core, uint32_t max_frame, int hosts, const char *ipv4, const char *ipv6) {
    weir_core_bus bus = core->bus();
    weir_core_config config = weir_core_default_config();
    config.max_frame = max_frame;
    config.lossless_priorities = 0xff;
    std::vector<weir_core_route> routes(2 * hosts);
    for (int host = 0; host < hosts; host++) {
        memcpy(routes[2 * host].ipv4, ipv4 + 4 * host, 4);
        memcpy(routes[2 * host + 1].ipv6, ipv6 + 16 * host, 16);
        routes[2 * host].ports = routes[2 * host + 1].ports = WEIR_CORE_PORT(host);
    }
    int status = weir_core_open(&core->driver, &bus, &config, routes.data(), routes.size());
    core->connect(1000);
    return status;
}

void push(Switch *core, int port, const char *bytes, int length) {
    core->ports[port].source.frames.push_back({0, std::string(bytes, length)});
}

int drain(Switch *core) { return core->drain(); }

// Returns the frame's length, or 0 if there is none.
int pop(Switch *core, int port, char *bytes, int room) {
    std::deque<Frame> &frames = core->ports[port].sink.frames;
    if (frames.empty()) return 0;
    int length = frames.front().bytes.copy(bytes, room);
    frames.pop_front();
    return length;
}
}
