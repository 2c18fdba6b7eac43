"""Guests on the ports of a Verilated `weir_switch`, which the exported driver sets up from their addresses.

Simulated time stands still while the switch is empty, so it does not depend on how slow the guests are.
"""

import ctypes
import select
from ctypes import byref, c_char_p, c_uint32, c_void_p

import verilated
from guest import PATIENCE, Guest
from link import MIN_FRAME

ETHERNET_HEADER = 14


class Star:
    def __init__(self, guests: list[Guest], mtu: int) -> None:
        self.guests = guests
        # The frames that each guest has sent and got during the last run.
        self.sent: dict[Guest, list[bytes]] = {}
        self.delivered: dict[Guest, list[bytes]] = {}
        self.c = ctypes.CDLL(str(verilated.build("switch", "switch_ports.cpp", "-O1", "-shared")))
        self.c.create.restype = self.c.driver.restype = c_void_p
        self.c.last_error.restype = c_char_p
        self.core = c_void_p(self.c.create())
        self.frame = ctypes.create_string_buffer(1 << 14)
        ipv4, ipv6 = b"".join(it.ipv4.packed for it in guests), b"".join(it.ipv6.packed for it in guests)
        self.checked(self.c.open_switch(self.core, ETHERNET_HEADER + mtu, len(guests), ipv4, ipv6))

    def close(self) -> None:
        self.c.destroy(self.core)

    def checked(self, status: int) -> None:
        assert status >= 0, self.c.last_error(self.core).decode()

    def counts(self, name: str) -> list[int]:
        """A counter of each guest's port."""
        driver, values = c_void_p(self.c.driver(self.core)), [c_uint32() for _ in self.guests]
        for port, value in enumerate(values):
            self.checked(self.c.weir_switch_port_get(driver, port, name.encode(), byref(value)))
        return [value.value for value in values]

    def run(self, client: Guest, program: str, server: tuple[Guest, str] | None = None) -> str:
        """Runs a program, after the server that it needs. Both must succeed. Returns what the client printed."""
        self.sent = {guest: [] for guest in self.guests}
        self.delivered = {guest: [] for guest in self.guests}
        running = [client]
        if server:
            running.append(server[0])
            server[0].start(server[1])
            server[0].await_server()
        client.start(program)
        sockets = [end for guest in self.guests for end in (guest.nic, guest.console)]
        while any(guest.status is None for guest in running) and not any(guest.status for guest in running):
            if not any(select.select(sockets, [guest.nic for guest in self.guests if guest.unsent], [], PATIENCE)):
                break
            self.exchange()
        printed = [guest.output() for guest in running]
        assert all(guest.status == 0 for guest in running), "\n".join(printed)
        return printed[0]

    def exchange(self) -> None:
        for port, guest in enumerate(self.guests):
            guest.listen()
            for frame in guest.receive():
                self.sent[guest].append(padded := frame.ljust(MIN_FRAME, b"\0"))
                self.c.push(self.core, port, padded, len(padded))
        assert self.c.drain(self.core), "the switch never comes to rest"
        for port, guest in enumerate(self.guests):
            frames = []
            while length := self.c.pop(self.core, port, self.frame, len(self.frame)):
                frames.append(self.frame.raw[:length])
            self.delivered[guest] += frames
            guest.send(frames)
