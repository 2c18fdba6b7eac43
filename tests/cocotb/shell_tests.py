"""What both plug-ins do, on two ports."""

import random

import cocotb
from cocotb.triggers import gather
from cocotbext.axi import AxiResp

from bench import frames
from bench.core import stalls
from bench.frames import Ecn, Host
from bench.nic import LOCAL, MTU, Algorithm
from bench.shell import BAD, IDENTITY, WINDOW, start

test = cocotb.test(timeout_time=20, timeout_unit="us")


@test
async def each_port_has_its_own_registers(dut):
    shell = await start(dut)
    writes, reads = shell.bus.write_if, shell.bus.read_if
    for seed, channel in enumerate([writes.aw_channel, writes.w_channel, writes.b_channel, reads.r_channel]):
        channel.set_pause_generator(stalls(seed))

    async def use(port):
        await port.registers.write(mac_low=0x1000 + port.number, hold_limit=100 + port.number)
        await port.registers.expect_refusal(hold_limit=1)
        await port.registers.expect(identity=IDENTITY, mac_low=0x1000 + port.number, hold_limit=100 + port.number)

    await gather(*map(use, shell.ports))
    for beyond in (2 * WINDOW, 0x80000):
        address = beyond + shell.ports[0].registers.addresses["mac_low"]
        assert (await shell.bus.write(address, bytes(4))).resp == AxiResp.SLVERR
        assert await shell.ports[0].registers.read_at(address) == 0
    await shell.ports[0].registers.expect(mac_low=0x1000)


@test
async def frames_pass_both_ways_and_only_received_ones_may_be_bad(dut):
    shell = await start(dut)

    async def use(port):
        source = random.Random(port.number)
        header = frames.not_ip(LOCAL, Host(9))[:14]
        lengths = [60, 64, 65, 128, 129, 1514, 60, 61]
        sent, came = ([(header + source.randbytes(n - 14), BAD * (n in (65, 61))) for n in lengths] for _ in "ab")
        port.from_host.stalls, port.to_mac.stalls, port.from_mac.stalls = stalls(1), stalls(2), stalls(3)
        await gather(port.send(port.from_host, sent), port.send(port.from_mac, came))
        assert await port.receive(port.to_host, len(came)) == came
        assert await port.receive(port.to_mac, len(sent) - 2) == [frame for frame in sent if frame[1] != BAD]

    await gather(*map(use, shell.ports))
    await shell.expect_silence()


@test
async def a_qp_is_paced_and_other_frames_overtake_it(dut):
    shell, mbps = await start(dut), 10_000
    port = shell.ports[1]
    qp = await port.open_qp(Algorithm.FIXED_RATE, mbps)
    paced = [(frames.data(LOCAL, qp.peer, qp.peer_qpn, psn=psn, payload=MTU), 0) for psn in range(10)]
    other = (frames.not_ip(LOCAL, qp.peer), 0)
    await port.send(port.from_host, [*paced, other])
    left = await port.receive(port.to_mac, len(paced) + 1)
    assert left.index(other) <= 3
    assert [frame for frame in left if frame != other] == paced
    # The FCS, the preamble and the gap take 24 bytes.
    taken, due = port.to_mac.times_ns[-1] - port.to_mac.times_ns[-7], 6 * (len(paced[0][0]) + 24) * 8000 / mbps
    assert abs(taken - due) < due / 40, f"6 frames took {taken:.0f} ns, not {due:.0f}"


@test
async def a_mark_draws_a_cnp_and_a_cnp_cuts_the_rate_unseen(dut):
    shell = await start(dut)
    port = shell.ports[0]
    await port.registers.write(rate_to_set_on_first_cnp=45_000)
    qp = await port.open_qp(Algorithm.DCQCN)
    await port.registers.write(watch_qp=qp.index)
    while not await port.registers.read("ready"):
        pass
    marked = (frames.data(qp.peer, LOCAL, qp.qpn, ecn=Ecn.CE), 0)
    await port.send(port.from_mac, [(frames.cnp(qp.peer, LOCAL, qp.qpn), 0), marked])
    assert await port.receive(port.to_host, 1) == [marked]
    assert await port.receive(port.to_mac, 1) == [(frames.cnp(LOCAL, qp.peer, qp.peer_qpn), 0)]
    await shell.expect_silence()
    await port.registers.expect(rp_cnp_handled=1, rx_filtered=1, watch_rate=45_000 * frames.UNITS_PER_MBPS)
