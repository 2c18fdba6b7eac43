"""What both cores have: a clock, a reset, registers and streams."""

import logging
import random
from collections.abc import Iterator
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.simtime import convert
from cocotb.triggers import ClockCycles
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiStreamBus, AxiStreamFrame, AxiStreamSink, AxiStreamSource

from . import export, monitor
from .registers import Registers

# Not the cores' default, so every time that the bench measures also checks `clock_period`.
CLOCK_MHZ = 250
CLOCK_PERIOD = round(2**32 / CLOCK_MHZ)
CYCLE_NS = 1000 // CLOCK_MHZ
# Longer than any latency in the manual.
SETTLING_CYCLES = 80


def first_cycle(frame: AxiStreamFrame) -> int:
    """The cycle in which a sink took the frame's first beat."""
    return round(convert(frame.sim_time_start, "step", to="ns")) // CYCLE_NS


def stalls(seed: int) -> Iterator[bool]:
    """A pause generator that holds a stream up in half of the cycles."""
    source = random.Random(seed)
    while True:
        yield source.random() < 0.5


def quieten(dut: Any) -> None:
    """The drivers would log every frame and every access."""
    logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.WARNING)


async def receive(sink: AxiStreamSink, count: int) -> list[bytes]:
    return [bytes(await sink.recv()) for _ in range(count)]


async def start_clock(dut: Any, top: str, reset: bool) -> None:
    """Runs one cycle with or without `reset`, and one in which that takes effect. All other inputs are 0."""
    for port in export.ports(top, "input"):
        dut[port].value = 0
    dut.reset.value = reset
    Clock(dut.clock, CYCLE_NS, "ns").start(start_high=False)
    await ClockCycles(dut.clock, 1)
    dut.reset.value = 0
    await ClockCycles(dut.clock, 1)


class Core:
    def __init__(self, dut: Any, top: str) -> None:
        self.dut = dut
        self.top = top
        self.sinks: dict[str, AxiStreamSink] = {}
        quieten(dut)
        bus = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.clock)
        self.registers = Registers(bus, export.addresses(top))

    def source(self, prefix: str, **options: int) -> AxiStreamSource:
        return AxiStreamSource(AxiStreamBus.from_prefix(self.dut, prefix), self.dut.clock, **options)

    def sink(self, prefix: str, **options: int) -> AxiStreamSink:
        self.sinks[prefix] = AxiStreamSink(AxiStreamBus.from_prefix(self.dut, prefix), self.dut.clock, **options)
        return self.sinks[prefix]

    async def run(self, reset: bool) -> None:
        await start_clock(self.dut, self.top, reset)
        cocotb.start_soon(monitor.watch(self.dut, self.top))

    async def cycles(self, count: int) -> None:
        await ClockCycles(self.dut.clock, count)

    async def expect_silence(self) -> None:
        """Expects that no output has carried anything that the test has not taken, and that none is about to."""
        await self.cycles(SETTLING_CYCLES)
        busy = [prefix for prefix, sink in self.sinks.items() if not sink.empty()]
        assert not busy, f"unexpected output on {', '.join(busy)}"
