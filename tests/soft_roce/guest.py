"""A Linux guest with Soft-RoCE. Its only NIC ends in a unix socket of this process."""

import json
import os
import re
import select
import socket
import subprocess
from ipaddress import IPv4Address, IPv6Address

import packages

# Seconds of silence after which something counts as hung.
PATIENCE = 120
DEVICE = "/sys/class/infiniband/rxe0/ports/1"


class Guest:
    def __init__(self, number: int) -> None:
        # The switch forwards by the low 16 bits, so all its addresses end alike. The MAC gives the link-local one.
        self.ipv4 = IPv4Address(f"192.0.2.{number}")
        self.lid = int(self.ipv4) & 0xFFFF
        self.mac, self.ipv6 = bytes([2, 0, 0, 0]) + self.lid.to_bytes(2), IPv6Address(f"2001:db8::{self.lid:x}")
        # The status of the program that `start` began, once it has ended.
        self.status: int | None = None
        self.printed, self.received, self.unsent = b"", b"", b""
        self.nic, far_end = socket.socketpair(socket.AF_UNIX)
        self.nic.setblocking(False)
        initramfs, share = packages.initramfs(), packages.ROOT / "usr/share"
        command = [
            *("qemu-system-x86_64", "-accel", "tcg", "-m", "256", "-nodefaults", "-display", "none", "-no-reboot"),
            *("-L", f"{share}/qemu", "-L", f"{share}/seabios", "-serial", "stdio"),
            *("-kernel", str(packages.one("boot/vmlinuz-*")), "-initrd", str(initramfs)),
            *("-append", "console=ttyS0 loglevel=1 panic=-1 mitigations=off cryptomgr.notests no_timer_check"),
            *("-netdev", f"socket,id=wire,fd={far_end.fileno()}"),
            *("-device", f"virtio-net-pci,netdev=wire,romfile=,mac={self.mac.hex(':')}"),
        ]
        self.console, terminal = socket.socketpair(socket.AF_UNIX)
        with far_end, terminal:
            stdio, wire = terminal.fileno(), [far_end.fileno()]
            self.qemu = subprocess.Popen(command, stdin=stdio, stdout=stdio, env=packages.ENVIRONMENT, pass_fds=wire)

    def stop(self) -> None:
        self.qemu.kill()
        self.qemu.wait()
        self.nic.close()
        self.console.close()

    def configure(self, mtu: int = 4200) -> None:
        self.answer()
        self.run(f"echo 0 >/proc/sys/net/ipv6/conf/eth0/accept_dad && ip link set eth0 mtu {mtu} up")
        self.run(f"ip address add {self.ipv4}/24 dev eth0 && ip address add {self.ipv6}/64 dev eth0")
        self.run("rdma link add rxe0 type rxe netdev eth0")

    def listen(self, seconds: float = 0) -> bool:
        """Takes in what the console has printed, and returns whether there was any."""
        if not select.select([self.console], [], [], seconds)[0]:
            return False
        text = self.console.recv(1 << 16)
        assert text, f"QEMU has ended, after {self.printed!r}"
        self.printed += text
        if ended := re.search(rb"@ended (\d+)\n", self.printed):
            self.status, self.printed = int(ended[1]), self.printed.replace(ended[0], b"")
        return True

    def answer(self) -> str:
        while not (done := re.search(rb"@done (\d+)\n", self.printed)):
            assert self.listen(PATIENCE), f"the guest hangs, after {self.printed!r}"
        text, self.printed = self.printed[: done.start()].decode(errors="replace"), self.printed[done.end() :]
        assert done[1] == b"0", f"a command failed in the guest: {text}"
        return text

    def run(self, command: str) -> str:
        self.console.sendall(f"{command}\n".encode())
        return self.answer()

    def start(self, program: str) -> None:
        self.status = None
        self.run(f'{{ {program} >/tmp/output 2>&1; echo "@ended $?"; }} &')

    def output(self) -> str:
        return self.run("cat /tmp/output")

    def await_server(self) -> None:
        self.run("until { netstat -ltn; rdma resource show cm_id; } | grep -q LISTEN; do sleep 0.1; done")

    def gid_index(self, address: IPv4Address | IPv6Address) -> int:
        gid = IPv6Address(f"::ffff:{address}" if address.version == 4 else address).packed.hex(":", 2)
        return int(os.path.basename(self.run(f"grep -l {gid} {DEVICE}/gids/?")))

    def counter(self, name: str) -> int:
        return int(self.run(f"cat {DEVICE}/hw_counters/{name}"))

    def qpn_connected_to(self, peer_qpn: int) -> int:
        qps = json.loads(self.run("rdma -j resource show qp"))
        (qpn,) = (qp["lqpn"] for qp in qps if qp.get("rqpn") == peer_qpn)
        return qpn

    def send(self, frames: list[bytes]) -> None:
        """On the socket, each frame follows its length."""
        self.unsent += b"".join(len(frame).to_bytes(4) + frame for frame in frames)
        if self.unsent and select.select([], [self.nic], [], 0)[1]:
            self.unsent = self.unsent[self.nic.send(self.unsent) :]

    def receive(self) -> list[bytes]:
        if select.select([self.nic], [], [], 0)[0]:
            self.received += self.nic.recv(1 << 20)
        frames = []
        while len(self.received) >= (end := 4 + int.from_bytes(self.received[:4])):
            frames.append(self.received[4:end])
            self.received = self.received[end:]
        return frames
