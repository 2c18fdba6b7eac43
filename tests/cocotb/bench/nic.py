"""`weir_nic` between a MAC and a transport."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, ClassVar

from cocotbext.axi import AxiStreamFrame

from . import frames
from .core import CLOCK_MHZ, CLOCK_PERIOD, Core, first_cycle
from .frames import Host

LINE_MBPS = 100_000
MTU = 256
PACKET_OVERHEAD = 82
QPN_BASE = 0x012300
QP_COUNT = 16
# How much the time to wake a QP varies, with up to 256 in use.
SCAN_CYCLES = 8
LOCAL = Host(1)


class Algorithm(IntEnum):
    NONE = 1
    FIXED_RATE = 2
    DCQCN = 3
    ENCC = 4
    DART = 5


class Report(IntEnum):
    ACKED = 0
    REWIND = 1
    TIMEOUT = 2
    RESET = 3
    GAP = 7
    EXPECT = 8


@dataclass(frozen=True)
class Qp:
    index: int
    peer: Host
    peer_qpn: int

    @property
    def qpn(self) -> int:
        return QPN_BASE + self.index


@dataclass(frozen=True)
class Grant:
    qp: int
    allowance: int
    priority: int
    epoch: int
    advice: int
    cycle: int


class Nic(Core):
    has_been_reset: ClassVar[bool] = False

    def __init__(self, dut: Any) -> None:
        super().__init__(dut, "weir_nic")
        self.from_mac = self.source("s_axis_rx")
        self.to_mac = self.sink("m_axis_tx")
        self.from_transport = self.source("s_axis_tx")
        self.to_transport = self.sink("m_axis_rx")
        self.doorbells = self.source("s_axis_doorbell", byte_lanes=1)
        self.reports = self.source("s_axis_report", byte_lanes=1)
        self.grants = self.sink("m_axis_grant", byte_lanes=1)

    @classmethod
    async def start(cls, dut: Any, reset: bool = False) -> "Nic":
        """A reset takes a cycle for each QP of the core, so tests share one unless they ask, and use different QPs."""
        nic = cls(dut)
        await nic.run(reset or not cls.has_been_reset)
        await nic.configure()
        return nic

    async def configure(self) -> None:
        await self.registers.write(clock_period=CLOCK_PERIOD, line_rate=LINE_MBPS, qpn_base=QPN_BASE, qp_count=QP_COUNT)
        await self.become(LOCAL)
        while not await self.registers.read("ready"):
            pass
        Nic.has_been_reset = True

    async def become(self, host: Host) -> None:
        await self.registers.write(mac_high=host.mac >> 32, mac_low=host.mac % 2**32, ip_address=host.ip)

    async def load(self, qp: Qp, algorithm: Algorithm, *, mbps: int = 0, window: int = 0) -> Qp:
        await self.registers.write(
            qp_algorithm=algorithm,
            qp_rate=mbps,
            qp_window=window,
            qp_mtu=MTU,
            qp_priority=frames.DATA_PRIORITY,
            qp_peer_mac_high=qp.peer.mac >> 32,
            qp_peer_mac_low=qp.peer.mac % 2**32,
            qp_peer_ip=qp.peer.ip,
            qp_peer_qpn=qp.peer_qpn,
            qp_peer_index=qp.peer.lid,
            qp_load=qp.index,
        )
        return qp

    async def deliver(self, frame: bytes) -> None:
        """Gives the core a frame from the MAC, which the transport must get too."""
        await self.from_mac.send(frame)
        assert bytes(await self.to_transport.recv()) == frame

    async def ring(self, qp: Qp, length: int) -> None:
        await self.doorbells.send(AxiStreamFrame([length], tid=qp.index, tuser=0))

    async def report(self, qp: Qp, kind: Report, length: int) -> None:
        await self.reports.send(AxiStreamFrame([length], tid=qp.index, tuser=kind << 1))

    async def grant(self) -> Grant:
        beat = await self.grants.recv()
        return Grant(
            qp=beat.tid,
            allowance=beat.tdata[0],
            priority=beat.tuser >> 1 & 7,
            epoch=beat.tuser >> 4 & 1,
            advice=beat.tuser >> 5,
            cycle=first_cycle(beat),
        )

    async def answer(self, qp: Qp, grant: Grant) -> bytes:
        """Sends a packet that uses the whole grant, and returns it."""
        assert (grant.qp, grant.priority) == (qp.index, frames.DATA_PRIORITY)
        frame = frames.data(LOCAL, qp.peer, qp.peer_qpn, psn=grant.cycle, payload=grant.allowance)
        await self.from_transport.send(AxiStreamFrame(frame, tid=qp.index, tuser=grant.allowance << 1))
        return frame

    async def transmit(self, qp: Qp, packets: int) -> list[Grant]:
        """Answers so many grants, and expects each packet at the MAC."""
        grants, sent = [], []
        for _ in range(packets):
            grants.append(await self.grant())
            sent.append(await self.answer(qp, grants[-1]))
        for frame in sent:
            assert bytes(await self.to_mac.recv()) == frame
        return grants

    async def expect_pace(self, qp: Qp, mbps: float, gaps: int = 10) -> None:
        """Sends a message, and expects its grants at this rate on the wire."""
        await self.ring(qp, (gaps + 2) * MTU)
        # The first grant answers the doorbell. The others wait for the pacer to wake the QP, which takes longer.
        _, first, *_, last = await self.transmit(qp, gaps + 2)
        taken, due = last.cycle - first.cycle, gaps * (MTU + PACKET_OVERHEAD) * 8 * CLOCK_MHZ / mbps
        assert abs(taken - due) <= SCAN_CYCLES, f"{gaps} packets took {taken} cycles, not {due:.0f}"
