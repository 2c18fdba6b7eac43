"""A known defect: compiled as SystemVerilog, the export has outputs that are X after reset.

There a register takes its initial value before any process starts, so an `always @*` that reads only such registers
does not run until one of them changes. Once no port is left here, the other tests can run as SystemVerilog.
"""

import cocotb
from cocotb.triggers import RisingEdge

from bench import export, monitor
from bench.core import SETTLING_CYCLES, start_clock

UNDEFINED_AS_SYSTEMVERILOG = {
    "weir_nic": {
        "s_axil_bresp",
        "commit_law_superseded",
        "commit_notification_for_gap",
        "commit_senders_hosts",
        "commit_senders_is_member",
        "commit_senders_qps",
    },
    "weir_switch": {
        "s_axil_bresp",
        *(f"commit_{port}_rx_{field}" for port in range(4) for field in ("port", "detour")),
    },
}


@cocotb.test
async def just_the_known_outputs_are_undefined_after_reset(dut):
    top = dut._name
    outputs = {port: dut[port] for port in export.ports(top, "output")}
    await start_clock(dut, top, reset=True)
    found = set()
    for _ in range(SETTLING_CYCLES):
        await RisingEdge(dut.clock)
        found |= monitor.undefined(monitor.sample(outputs))
    assert found == UNDEFINED_AS_SYSTEMVERILOG[top]
