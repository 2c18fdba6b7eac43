"""A Verilated `weir_inline`, which the exported driver programs."""

import ctypes
from ctypes import byref, c_char_p, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass
from enum import IntEnum
from ipaddress import IPv4Address, IPv6Address

import verilated

CLOCK_HZ = 250_000_000


class Side(IntEnum):
    ENGINE = 0
    MAC = 1


class Algorithm(IntEnum):
    DCQCN = 3
    DART = 5


@dataclass(frozen=True)
class QpSettings:
    algorithm: Algorithm = Algorithm.DCQCN
    mtu: int = 4096
    window_bytes: int = 0


class Inline:
    def __init__(self) -> None:
        self.c = ctypes.CDLL(str(verilated.build("inline", "streams.cpp", "-O1", "-shared")))
        self.c.create.restype = self.c.driver.restype = c_void_p
        self.c.cycle.restype = c_uint64
        self.c.last_error.restype = c_char_p
        self.core = c_void_p(self.c.create())
        self.driver = c_void_p(self.c.driver(self.core))
        self.frame = ctypes.create_string_buffer(1 << 14)

    def close(self) -> None:
        self.c.destroy(self.core)

    def checked(self, status: int) -> int:
        assert status >= 0, self.c.last_error(self.core).decode()
        return status

    def open(self, mac: bytes, ipv4: IPv4Address, ipv6: IPv6Address, without_pfc: bool) -> None:
        self.checked(self.c.open_port(self.core, CLOCK_HZ, mac, ipv4.packed, ipv6.packed, without_pfc))

    def add_qp(self, qp: QpSettings, local_qpn: int, peer_qpn: int, peer_mac: bytes, peer_ip: bytes) -> int:
        peer = (peer_qpn, peer_mac, peer_ip, len(peer_ip))
        return self.checked(self.c.add_qp(self.core, qp.algorithm, qp.mtu, qp.window_bytes, local_qpn, *peer))

    def set(self, name: str, value: int) -> None:
        self.checked(self.c.weir_inline_set(self.driver, name.encode(), value))

    def get(self, name: str) -> int:
        value = c_uint32()
        self.checked(self.c.weir_inline_get(self.driver, name.encode(), byref(value)))
        return value.value

    def cycle(self) -> int:
        return self.c.cycle(self.core)

    def run_until(self, cycle: int) -> None:
        self.c.run_until(self.core, c_uint64(cycle))

    def is_idle(self) -> bool:
        return bool(self.c.is_idle(self.core))

    def push(self, side: Side, frame: bytes, cycle: int = 0) -> None:
        self.c.push(self.core, side, c_uint64(cycle), frame, len(frame))

    def pop(self, side: Side) -> list[tuple[int, bytes]]:
        """The frames that have left on that side, each after the cycle of its first beat."""
        frames, cycle = [], c_uint64()
        while length := self.c.pop(self.core, side, byref(cycle), self.frame, len(self.frame)):
            frames.append((cycle.value, self.frame.raw[:length]))
        return frames
