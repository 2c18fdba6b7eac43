"""Two guests, each behind an in-line core, and the wire between the cores.

Simulated time stands still while both cores are idle, so it does not depend on how slow the guests are.
"""

import select
from collections.abc import Callable
from dataclasses import dataclass, field

from guest import PATIENCE, Guest
from inline import CLOCK_HZ, Inline, QpSettings, Side
from packets import ECT_0, Packet, with_traffic_class

CYCLES_PER_US = CLOCK_HZ // 1_000_000
DELAY = 2 * CYCLES_PER_US
STEP = 64
# Far more than any run takes.
MOST_CYCLES = 4000 * CYCLES_PER_US
# What the driver's defaults make of the guests' DSCP 0 without ECT.
TRAFFIC_CLASS = 24 << 2 | ECT_0
MIN_FRAME = 60


@dataclass
class Host:
    guest: Guest
    core: Inline = field(default_factory=Inline)
    peer_qpns: set[int] = field(default_factory=set)
    # The RC packets that the guest has sent, and its other frames.
    posted: list[Packet] = field(default_factory=list)
    others: int = 0
    # The RC packets that the core has put on the wire and has delivered, each after its cycle.
    sent: list[tuple[int, Packet]] = field(default_factory=list)
    delivered: list[tuple[int, Packet]] = field(default_factory=list)


def unchanged(_host: Host, _cycle: int, packet: Packet) -> list[Packet]:
    return [packet]


class Link:
    def __init__(self, client: Guest, server: Guest) -> None:
        self.hosts = self.client, self.server = Host(client), Host(server)
        self.qp = QpSettings()
        # What becomes of a RoCE packet as it leaves a core, and on the wire. Only the first is blamed on the core.
        self.plant: Callable[[Host, int, Packet], list[Packet]] = unchanged
        self.wire: Callable[[Host, int, Packet], list[Packet]] = unchanged
        # While this holds, time waits for the guests even though the cores have frames.
        self.waits: Callable[[], bool] = lambda: False
        self.open()

    def open(self, without_pfc: bool = False) -> None:
        for host in self.hosts:
            host.core.open(host.guest.mac, host.guest.ipv4, host.guest.ipv6, without_pfc)

    def close(self) -> None:
        for host in self.hosts:
            host.core.close()

    def run(self, server: str, client: str) -> str:
        """Runs a pair of programs, which must succeed, and returns what the client printed."""
        self.server.guest.start(server)
        self.server.guest.await_server()
        self.client.guest.start(client)
        guests = [host.guest for host in self.hosts]
        while not any(guest.status for guest in guests):
            self.exchange()
            if not self.waits() and not all(host.core.is_idle() for host in self.hosts):
                self.step()
            elif any(guest.status is None for guest in guests):
                sockets = [end for guest in guests for end in (guest.nic, guest.console)]
                if not any(select.select(sockets, [guest.nic for guest in guests if guest.unsent], [], PATIENCE)):
                    break
            elif not self.exchange():
                break
        printed = [guest.output() for guest in guests]
        assert [guest.status for guest in guests] == [0, 0], "\n".join(printed)
        print(f"{client}: {[len(host.sent) for host in self.hosts]} RC packets\n{printed[0]}")
        return printed[0]

    def exchange(self) -> bool:
        """Carries frames between guests and cores, and along the wire. Returns whether there were any."""
        moved = False
        for host, peer in (self.hosts, self.hosts[::-1]):
            host.guest.listen()
            posted = host.guest.receive()
            for frame in posted:
                self.post(host, peer, frame.ljust(MIN_FRAME, b"\0"))
            sent = host.core.pop(Side.MAC)
            for cycle, frame in sent:
                for arriving in self.carry(host, cycle, frame):
                    peer.core.push(Side.MAC, arriving, cycle + DELAY)
            delivered = host.core.pop(Side.ENGINE)
            host.delivered += [(cycle, packet) for cycle, frame in delivered if (packet := Packet.of(frame))]
            host.guest.send([frame for _, frame in delivered])
            moved |= bool(posted or sent or delivered)
        return moved

    def post(self, host: Host, peer: Host, frame: bytes) -> None:
        packet = Packet.of(frame)
        if packet and packet.is_rc:
            host.posted.append(packet)
            if packet.qpn not in host.peer_qpns:
                self.connect(host, peer, packet)
        else:
            host.others += 1
        host.core.push(Side.ENGINE, frame)

    def connect(self, host: Host, peer: Host, first: Packet) -> None:
        """Does what an engine's own driver would do when a QP is connected."""
        qpn = host.guest.qpn_connected_to(first.qpn)
        assert qpn != first.qpn, "a mix-up of the two numbers would not show"
        host.core.add_qp(self.qp, qpn, first.qpn, peer.guest.mac, first.destination)
        peer.core.add_qp(self.qp, first.qpn, qpn, host.guest.mac, first.source)
        host.peer_qpns.add(first.qpn)
        peer.peer_qpns.add(qpn)

    def carry(self, host: Host, cycle: int, frame: bytes) -> list[bytes]:
        packet = Packet.of(frame)
        if not packet or packet.is_datagram:
            return [frame]
        packets = self.plant(host, cycle, packet)
        host.sent += [(cycle, it) for it in packets if it.is_rc]
        return [arriving.frame for it in packets for arriving in self.wire(host, cycle, it)]

    def step(self) -> None:
        cycle = max(host.core.cycle() for host in self.hosts) + STEP
        assert cycle < MOST_CYCLES, "the cores never come to rest"
        for host in self.hosts:
            host.core.run_until(cycle)

    def check(self) -> None:
        """Every RC packet belonged to a QP, and left in its order with only its traffic class changed.

        Only those that the core counts as stale may be missing, and another with the same number must have left.
        """
        for host in self.hosts:
            for queue in {(packet.qpn, packet.is_request) for packet in host.posted}:
                posted = [it for it in host.posted if (it.qpn, it.is_request) == queue]
                sent = [it for _, it in host.sent if (it.qpn, it.is_request) == queue]
                rest = (with_traffic_class(it.frame, TRAFFIC_CLASS) for it in posted)
                assert all(it.frame in rest for it in sent), "packets are changed or out of order"
                assert {it.psn for it in sent} == {it.psn for it in posted}, "packets are lost"
            assert len(host.posted) - len(host.sent) == host.core.get("stale_discarded")
            assert all(packet.is_rc or packet.is_datagram for _, packet in host.delivered)
            assert host.core.get("engine_frames") == len(host.posted) + host.others
            assert host.core.get("engine_other") == host.others
            for counter in ["engine_unknown_qp", "engine_dropped", "held_too_long", "rx_unknown_qp", "rx_icrc_errors"]:
                assert host.core.get(counter) == 0, counter
            # A grant is for at most one full frame, and all but ACKs wait for one.
            paced = sum(packet.wire_bits for _, packet in host.sent if packet.opcode not in (17, 18))
            assert host.core.get("grants") * 8 * (self.qp.mtu + 102) >= paced
