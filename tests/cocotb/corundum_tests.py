"""Corundum's completions, timestamps and back-pressure."""

import random
from itertools import chain, cycle, repeat

import cocotb
from cocotb.simtime import get_sim_time
from cocotb.triggers import ClockCycles, gather
from scapy.layers.inet import IP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Dot1Q

from bench import frames
from bench.core import stalls
from bench.frames import Host
from bench.nic import LOCAL, MTU, Algorithm
from bench.shell import BAD, start

test = cocotb.test(timeout_time=20, timeout_unit="us")

# Corundum sets this bit in the host's tags.
HOSTS = 0x8000
MACS_TIME = 1 << 95
PEER = Host(9)


def ptp_frames():
    ethernet = frames.ethernet(LOCAL.mac, PEER.mac)
    for link in (ethernet, ethernet / Dot1Q(vlan=2)):
        plain = link.copy()
        plain.lastlayer().type = 0x88F7
        yield bytes(plain / bytes(46))
        for ip in (IP(src="10.0.0.1", dst="224.0.1.129"), IPv6(src="fe80::1", dst="ff0e::181")):
            yield bytes(link / ip / UDP(sport=319, dport=319) / bytes(44))


async def tell_the_time(dut):
    while True:
        dut.ptp_sync_ts_tod.value = round(get_sim_time("ns"))
        await ClockCycles(dut.clk, 1)


async def be_the_mac(shell, port, count):
    """Completes every frame, as a MAC does, and returns them."""
    left = []
    for _ in range(count):
        left += await port.receive(port.to_mac, 1)
        tag = left[-1][1] >> 1
        await shell.mac_completions[port.number].send([{"tag": tag, "ts": MACS_TIME | tag}])
    return left


@test
async def each_descriptor_is_completed_once_and_ptp_by_the_mac(dut):
    shell = await start(dut)
    port, completions = shell.ports[1], shell.completions[1]
    cocotb.start_soon(tell_the_time(dut))
    ptp, short = list(ptp_frames()), frames.not_ip(LOCAL, PEER)
    # Its second beat looks like PTP.
    long = short.ljust(64, b"\0") + ptp[0].ljust(200, b"\0")
    kinds = [*((frame, 0) for frame in ptp), *[(short, 0)] * 12, *[(long, 0)] * 6, (short, BAD), (long, BAD)]
    random.Random(1).shuffle(kinds)
    sent = [(frame, (HOSTS | index) << 1 | flag) for index, (frame, flag) in enumerate(kinds + kinds)]
    good = [(frame, user) for frame, user in sent if not user & BAD]
    completions.stalls = cycle([True] * 5 + [False] * 4)
    port.to_mac.stalls, port.from_host.stalls = stalls(1), chain(repeat(False, 50), stalls(2))

    began = get_sim_time("ns")
    _, left = await gather(port.send(port.from_host, sent), be_the_mac(shell, port, len(good)))
    assert sorted(left) == sorted((frame, user * (frame in ptp)) for frame, user in good)
    await shell.expect_silence()
    done = await completions.take(completions.beats.qsize())
    assert sorted(it["tag"] for it in done) == [user >> 1 for _, user in sent], "descriptors are not completed once"
    for completion, taken_ns in zip(done, completions.times_ns, strict=True):
        if sent[completion["tag"] - HOSTS][0] in ptp:
            assert completion["ts"] == MACS_TIME | completion["tag"]
        else:
            assert max(began, taken_ns - 32) <= completion["ts"] < taken_ns
    assert shell.completions[0].beats.empty()


@test
async def a_held_frame_holds_no_descriptor(dut):
    shell = await start(dut)
    port = shell.ports[1]
    qp = await port.open_qp(Algorithm.FIXED_RATE, 20_000)
    held = [frames.data(LOCAL, qp.peer, qp.peer_qpn, psn=psn, payload=MTU) for psn in range(20, 28)]
    await port.send(port.from_host, [(frame, (HOSTS | index) << 1) for index, frame in enumerate(held)])
    assert [it["tag"] for it in await shell.completions[1].take(len(held))] == [HOSTS | n for n in range(len(held))]
    assert len(port.to_mac.times_ns) <= 2
    assert await port.receive(port.to_mac, len(held)) == [(frame, 0) for frame in held]


@test
async def received_frames_keep_their_timestamps_under_back_pressure(dut):
    shell, source = await start(dut), random.Random(1)
    port = shell.ports[1]
    cnp = frames.cnp(PEER, LOCAL, 3)
    kinds = [
        cnp,
        frames.not_ip(PEER, LOCAL),
        frames.data(PEER, LOCAL, payload=16),
        frames.data(PEER, LOCAL, payload=300),
    ]
    came = [(source.choice(kinds), source.getrandbits(97)) for _ in range(60)]
    port.from_mac.stalls = chain(repeat(False, 70), stalls(1))
    port.to_host.stalls = chain(repeat(True, 30), repeat(False, 20), repeat(True, 30), stalls(2))
    passed = [(frame, user) for frame, user in came if frame != cnp]
    _, received = await gather(port.send(port.from_mac, came), port.receive(port.to_host, len(passed)))
    assert received == passed
    await shell.expect_silence()


@test
async def a_reset_forgets_a_frame_that_it_cuts(dut):
    shell = await start(dut)
    port = shell.ports[0]
    await port.registers.write(mac_low=5)
    await port.from_host.send([{"data": 0, "keep": 2**64 - 1, "last": 0, "user": HOSTS << 1}])
    dut.rst.value = 1
    await ClockCycles(dut.clk, 4)
    dut.rst.value = 0
    sent = [(next(ptp_frames()), HOSTS << 1)]
    await port.send(port.from_host, sent)
    assert await port.receive(port.to_mac, 1) == sent
    await shell.expect_silence()
    await port.registers.expect(mac_low=0)
