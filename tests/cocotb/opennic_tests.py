"""OpenNIC's resets."""

import cocotb
from cocotb.triggers import ClockCycles

from bench.shell import start

test = cocotb.test(timeout_time=20, timeout_unit="us")


async def pulse(dut, reset, low, high):
    for value in (low, high):
        await ClockCycles(dut.axil_aclk, 1)
        reset.value = value


@test
async def a_reset_waits_for_its_ports_clock_and_spares_the_other_port(dut):
    shell = await start(dut)
    for port in shell.ports:
        await port.registers.write(mac_low=5)
    shell.clocks[1].stop()
    await pulse(dut, dut.mod_rstn, 0xFD, 0xFF)
    await ClockCycles(dut.axil_aclk, 140)
    assert dut.mod_rst_done.value == 0xFD
    shell.clocks[1].start()
    await shell.await_resets()
    await shell.ports[1].registers.expect(mac_low=0)

    await pulse(dut, dut.internal_box_rstn, 0, 1)
    await shell.ports[0].registers.expect(mac_low=5)
