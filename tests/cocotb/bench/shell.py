"""The plug-ins for OpenNIC and Corundum, each between stand-ins for its shell's host side and MACs."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar

from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge
from cocotbext.axi import AxiLiteBus, AxiLiteMaster

from . import export, frames
from .core import SETTLING_CYCLES, quieten
from .frames import Host
from .lanes import PORTS, Signals, Sink, Source
from .nic import LOCAL, MTU, QPN_BASE, Algorithm, Qp
from .registers import Registers

WINDOW = 0x1000
IDENTITY = 0x57490001
# Bit 0 of every `user`.
BAD = 1


class Port:
    """`streams` are the prefixes of frames from the host, to the MAC, from the MAC and to the host."""

    def __init__(self, shell: "Shell", number: int, clock: Any, mhz: float, streams: list[str], user: str) -> None:
        self.number, self.clock, self.mhz, self.user = number, clock, mhz, user
        self.from_host, self.from_mac = (
            Source(shell.signals, number, clock, f"{prefix}_t", ["data", "keep", "last", user])
            for prefix in streams[0::2]
        )
        self.to_mac, self.to_host = (
            Sink(shell.signals, number, clock, f"{prefix}_t", ["data", "keep", "last", user])
            for prefix in streams[1::2]
        )
        addresses = export.addresses("weir_inline", Path(os.environ["WEIR_EXPORT"]))
        self.registers = Registers(shell.bus, {name: at + WINDOW * number for name, at in addresses.items()})

    async def send(self, source: Source, sent: Iterable[tuple[bytes, int]]) -> None:
        """Sends frames, each with its `user`. Only a last beat has the flag of a bad frame."""
        beats = []
        for frame, user in sent:
            for at in range(0, len(frame), 64):
                data, last = frame[at : at + 64], at + 64 >= len(frame)
                beat = {"data": int.from_bytes(data, "little"), "keep": (1 << len(data)) - 1, "last": int(last)}
                beats.append(beat | {self.user: user if last else user & ~BAD})
        await source.send(beats)

    async def receive(self, sink: Sink, count: int) -> list[tuple[bytes, int]]:
        received: list[tuple[bytes, int]] = []
        frame, users = b"", set()
        while len(received) < count:
            beat = await sink.beats.get()
            frame += beat["data"].to_bytes(64, "little")[: beat["keep"].bit_length()]
            users.add(beat[self.user] & ~BAD)
            if beat["last"]:
                assert len(users) == 1, f"{sink.prefix}{self.user} changed inside a frame"
                received.append((frame, beat[self.user]))
                frame, users = b"", set()
        return received

    async def open_qp(self, algorithm: Algorithm, mbps: int = 0) -> Qp:
        qp = Qp(1, Host(7), 0x34)
        await self.registers.write(
            clock_period=round(2**32 / self.mhz),
            mac_high=LOCAL.mac >> 32,
            mac_low=LOCAL.mac % 2**32,
            ip_address=LOCAL.ip,
            qpn_base=QPN_BASE,
            qp_count=2,
            qp_algorithm=algorithm,
            qp_rate=mbps,
            qp_mtu=MTU,
            qp_priority=frames.DATA_PRIORITY,
            qp_peer_mac_high=qp.peer.mac >> 32,
            qp_peer_mac_low=qp.peer.mac % 2**32,
            qp_peer_ip=qp.peer.ip,
            qp_peer_qpn=qp.peer_qpn,
            qp_load=qp.index,
        )
        return qp


class Shell:
    """The tests of a module share one power-up, since the cores then clear their tables."""

    ports: list[Port]

    def __init__(self, dut: Any, bus: str, clock: Any) -> None:
        quieten(dut)
        self.dut, self.signals = dut, Signals(dut)
        self.bus = AxiLiteMaster(AxiLiteBus.from_prefix(dut, bus), clock)

    async def expect_silence(self) -> None:
        await ClockCycles(self.ports[0].clock, SETTLING_CYCLES)
        sinks = [sink for port in self.ports for sink in (port.to_mac, port.to_host)]
        busy = [sink.prefix for sink in sinks if not sink.beats.empty()]
        assert not busy, f"unexpected output on {', '.join(busy)}"


class OpenNic(Shell):
    STREAMS: ClassVar = ["s_axis_adap_tx_322mhz", "m_axis_cmac_tx", "s_axis_cmac_rx", "m_axis_adap_rx_322mhz"]
    # The ports' clocks are unrelated. Here the second is far off, so that a core on the wrong one shows.
    PERIODS_PS = (3102, 3700)

    def __init__(self, dut: Any) -> None:
        super().__init__(dut, "s_axil", dut.axil_aclk)
        dut.internal_box_rstn.value, dut.mod_rstn.value = 1, 0xFF
        Clock(dut.axil_aclk, 8, "ns").start(start_high=False)
        self.clocks, self.ports = [], []
        for number, period in enumerate(self.PERIODS_PS):
            clock = dut[f"cmac_clk_{number}"]
            self.clocks.append(Clock(clock, period, "ps"))
            self.clocks[number].start(start_high=False)
            self.ports.append(Port(self, number, clock, 1e6 / period, self.STREAMS, "user_err"))
            self.ports[number].to_mac.allows_gaps = False

    async def await_resets(self) -> None:
        await RisingEdge(self.dut.axil_aclk)
        while self.dut.mod_rst_done.value != 0xFF:
            await RisingEdge(self.dut.axil_aclk)


class Corundum(Shell):
    STREAMS: ClassVar = ["s_axis_sync_tx", "m_axis_sync_tx", "s_axis_sync_rx", "m_axis_sync_rx"]

    def __init__(self, dut: Any) -> None:
        super().__init__(dut, "s_axil_app_ctrl", dut.clk)
        dut.rst.value, dut.ptp_sync_ts_tod.value = 0, 0
        Clock(dut.clk, 4, "ns").start(start_high=False)
        self.ports = [Port(self, number, dut.clk, 250, self.STREAMS, "user") for number in range(PORTS)]
        self.mac_completions = [
            Source(self.signals, number, dut.clk, "s_axis_sync_tx_cpl_", ["tag", "ts"]) for number in range(PORTS)
        ]
        self.completions = [
            Sink(self.signals, number, dut.clk, "m_axis_sync_tx_cpl_", ["tag", "ts"]) for number in range(PORTS)
        ]


async def start(dut: Any) -> Any:
    if dut._name == "mqnic_app_block":
        return Corundum(dut)
    shell = OpenNic(dut)
    await shell.await_resets()
    return shell
