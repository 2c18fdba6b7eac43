// A Verilated weir_core, with its registers on the driver's bus. Inputs that nothing here drives are 0.
#pragma once

#include <functional>

#include "Vcore.h"
#include "weir_core_driver.h"

struct Core {
    VerilatedContext context;
    Vcore top{&context};
    weir_core driver{};
    uint64_t cycle = 0;
    // Called before each rising edge, when the outputs have settled, and after it.
    std::function<void()> sample = [] {}, drive = [] {};

    Core() {
        top.reset = top.s_axil_bready = top.s_axil_rready = 1;
#ifdef WEIR_CORE_EXPORT_QPS
        top.m_axis_tx_tready = 1;
#endif
        top.s_axil_wstrb = 0xf;
        for (int i = 0; i < 8; i++) tick();
        top.reset = 0;
    }

    template <class Look> void tick(Look look) {
        top.clock = 0;
        top.eval();
        look();
        sample();
        top.clock = 1;
        top.eval();
        cycle++;
        drive();
    }

    void tick() { tick([] {}); }

    uint32_t read(uint32_t address) {
        uint32_t value = 0;
        top.s_axil_araddr = address;
        top.s_axil_arvalid = 1;
        for (bool is_taken = false, is_answered = false; !is_answered; top.s_axil_arvalid &= !is_taken)
            tick([&] { is_taken = top.s_axil_arready, is_answered = top.s_axil_rvalid, value = top.s_axil_rdata; });
        return value;
    }

    // Returns `bresp`.
    int write(uint32_t address, uint32_t value) {
        int response = -1;
        top.s_axil_awaddr = address;
        top.s_axil_wdata = value;
        top.s_axil_awvalid = top.s_axil_wvalid = 1;
        while (response < 0) {
            bool has_address, has_data;
            tick([&] {
                has_address = top.s_axil_awready, has_data = top.s_axil_wready;
                if (top.s_axil_bvalid) response = top.s_axil_bresp;
            });
            top.s_axil_awvalid &= !has_address;
            top.s_axil_wvalid &= !has_data;
        }
        return response;
    }

    weir_core_bus bus() {
        return {[](void *core, uint32_t address) { return static_cast<Core *>(core)->read(address); },
                [](void *core, uint32_t at, uint32_t value) { return static_cast<Core *>(core)->write(at, value); },
                this};
    }
};
