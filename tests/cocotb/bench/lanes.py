"""Streams whose signals hold all of a shell's ports side by side, which cocotbext-axi cannot drive."""

from collections.abc import Iterable, Iterator
from itertools import repeat
from typing import Any

import cocotb
from cocotb.queue import Queue
from cocotb.simtime import get_sim_time
from cocotb.triggers import RisingEdge

PORTS = 2
Beat = dict[str, int]


class Signals:
    """Reads and drives one port's share of a signal."""

    def __init__(self, dut: Any) -> None:
        self.dut = dut
        self.driven: dict[str, int] = {}

    def read(self, name: str, port: int) -> int:
        """Fails on X and Z."""
        bits = str(self.dut[name].value)
        width = len(bits) // PORTS
        return int(bits[(PORTS - 1 - port) * width :][:width], 2)

    def drive(self, name: str, port: int, value: int) -> None:
        width = len(self.dut[name]) // PORTS
        others = self.driven.get(name, 0) & ~((1 << width) - 1 << width * port)
        self.dut[name].value = self.driven[name] = others | value << width * port


class Lane:
    """One port's stream. `prefix` comes before `valid`, `ready` and each of the `fields`."""

    def __init__(self, signals: Signals, port: int, clock: Any, prefix: str, fields: Iterable[str]) -> None:
        self.signals, self.port, self.prefix, self.fields = signals, port, prefix, list(fields)
        self.edge = RisingEdge(clock)
        self.has_ready = hasattr(signals.dut, f"{prefix}ready")
        self.stalls: Iterator[bool] = repeat(False)

    def read(self, field: str) -> int:
        return self.signals.read(self.prefix + field, self.port)

    def drive(self, **values: int) -> None:
        for field, value in values.items():
            self.signals.drive(self.prefix + field, self.port, value)


class Source(Lane):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.rest()

    def rest(self) -> None:
        """Without a beat, the fields are all ones: whatever heeds them then goes wrong."""
        ones = {field: (1 << len(self.signals.dut[self.prefix + field]) // PORTS) - 1 for field in self.fields}
        self.drive(valid=0, **ones)

    async def send(self, beats: Iterable[Beat]) -> None:
        await self.edge
        for beat in beats:
            while next(self.stalls):
                await self.edge
            self.drive(valid=1, **beat)
            await self.edge
            while self.has_ready and not self.read("ready"):
                await self.edge
            self.rest()


class Sink(Lane):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.beats: Queue[Beat] = Queue()
        self.times_ns: list[float] = []
        self.allows_gaps = True
        cocotb.start_soon(self.watch())

    async def watch(self) -> None:
        stalled, is_inside = None, False
        while True:
            ready = not next(self.stalls)
            if self.has_ready:
                self.drive(ready=ready)
            await self.edge
            beat = {field: self.read(field) for field in self.fields} if self.read("valid") else None
            assert stalled in (None, beat), f"{self.prefix}* changed during a stall"
            assert beat or not is_inside or self.allows_gaps, f"{self.prefix}valid fell inside a frame"
            stalled = None if ready else beat
            if beat and ready:
                is_inside = beat.get("last") == 0
                self.beats.put_nowait(beat)
                if not is_inside:
                    self.times_ns.append(get_sim_time("ns"))

    async def take(self, count: int) -> list[Beat]:
        return [await self.beats.get() for _ in range(count)]
