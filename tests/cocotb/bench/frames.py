"""Frames, built by scapy, which computes their lengths, checksums and ICRCs."""

import random
from dataclasses import dataclass
from enum import IntEnum

from scapy.contrib.mac_control import MACControlClassBasedFlowControl, MACControlPause
from scapy.contrib.roce import AETH, BTH, CNPPadding
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Ether
from scapy.packet import Packet

DATA_PRIORITY = 3
CONTROL_PRIORITY = 6
LONGEST_PAUSE = 0xFFFF
# Rates in frames and in registers are in 1/16 Mb/s.
UNITS_PER_MBPS = 16


class Opcode(IntEnum):
    SEND_FIRST = 0x00
    SEND_MIDDLE = 0x01
    SEND_LAST = 0x02
    SEND_ONLY = 0x04
    ACKNOWLEDGE = 0x11
    CNP = 0x81
    NOTICE = 0xE1
    COUNT = 0xE2


class Ecn(IntEnum):
    NOT_ECT = 0
    ECT_1 = 1
    ECT_0 = 2
    CE = 3


@dataclass(frozen=True)
class Host:
    lid: int

    @property
    def mac(self) -> int:
        return 0x02_11_22_33_0000 + self.lid

    @property
    def ip(self) -> int:
        return (10 << 24) + self.lid


def ethernet(source: int, destination: int) -> Packet:
    return Ether(src=source.to_bytes(6, "big").hex(":"), dst=destination.to_bytes(6, "big").hex(":"))


def roce(source: Host, destination: Host, transport: Packet, priority: int, ecn: Ecn, udp_source: int) -> bytes:
    source_ip, destination_ip = (".".join(map(str, host.ip.to_bytes(4, "big"))) for host in (source, destination))
    ip = IP(src=source_ip, dst=destination_ip, tos=priority << 5 | ecn, id=0, flags="DF", ttl=64)
    return bytes(ethernet(source.mac, destination.mac) / ip / UDP(sport=udp_source, dport=4791, chksum=0) / transport)


def data(
    source: Host,
    destination: Host,
    qpn: int = 9,
    *,
    psn: int = 0,
    payload: int = 64,
    opcode: Opcode = Opcode.SEND_ONLY,
    ecn: Ecn = Ecn.ECT_0,
    tokens: int = 0,
) -> bytes:
    transport = BTH(opcode=opcode, dqpn=qpn, psn=psn, resv6=tokens) / random.Random(psn).randbytes(payload)
    return roce(source, destination, transport, DATA_PRIORITY, ecn, udp_source=0xC000)


def control(source: Host, destination: Host, transport: Packet, ecn: Ecn = Ecn.ECT_0) -> bytes:
    return roce(source, destination, transport, CONTROL_PRIORITY, ecn, udp_source=0)


def ack(source: Host, destination: Host, qpn: int = 9) -> bytes:
    return control(source, destination, BTH(opcode=Opcode.ACKNOWLEDGE, dqpn=qpn) / AETH())


def cnp(source: Host, destination: Host, qpn: int) -> bytes:
    return control(source, destination, BTH(opcode=Opcode.CNP, becn=1, dqpn=qpn) / CNPPadding())


def feedback(opcode: Opcode, qpn: int, figure: int, share: int) -> Packet:
    body = figure.to_bytes(2, "big") + bytes(1) + share.to_bytes(3, "big") + bytes(10)
    return BTH(opcode=opcode, dqpn=0, psn=qpn) / body


def notice(receiver: Host, sender: Host, receiver_qpn: int, *, load: int, share: int) -> bytes:
    return control(receiver, sender, feedback(Opcode.NOTICE, receiver_qpn, load, share), Ecn.NOT_ECT)


def count(receiver: Host, sender: Host, receiver_qpn: int, *, senders: int, share: int) -> bytes:
    return control(receiver, sender, feedback(Opcode.COUNT, receiver_qpn, senders, share))


def load_and_share(notice: bytes) -> tuple[int, int]:
    body = bytes(Ether(notice)[BTH].payload)
    return int.from_bytes(body[:2], "big"), int.from_bytes(body[3:6], "big")


def pfc(source: Host, quanta: int) -> bytes:
    """Pauses the data priority, or resumes it with 0 quanta."""
    times = {f"c{DATA_PRIORITY}_enabled": 1, f"c{DATA_PRIORITY}_pause_time": quanta}
    return bytes(ethernet(source.mac, 0x01_80_C2_00_00_01) / MACControlClassBasedFlowControl(**times))


def global_pause(source: Host, quanta: int) -> bytes:
    """Pauses the whole link, or resumes it with 0 quanta."""
    return bytes(ethernet(source.mac, 0x01_80_C2_00_00_01) / MACControlPause(pause_time=quanta))


def damaged(frame: bytes) -> bytes:
    """The frame with one bit of its ICRC wrong."""
    return frame[:-1] + bytes([frame[-1] ^ 1])


def not_ip(source: Host, destination: Host) -> bytes:
    return bytes(ethernet(source.mac, destination.mac) / bytes(46))
