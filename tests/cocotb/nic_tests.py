"""`weir_nic` against docs/nic.md, dcqcn.md, encc.md and dart.md."""

import cocotb
from cocotbext.axi import AxiResp, AxiStreamFrame
from pytest import approx

from bench import frames
from bench.core import CLOCK_MHZ, first_cycle, receive, stalls
from bench.frames import DATA_PRIORITY, UNITS_PER_MBPS, Ecn, Host
from bench.nic import LINE_MBPS, LOCAL, MTU, QPN_BASE, Algorithm, Nic, Qp, Report

PEER = Host(2)
OTHER_PEER = Host(3)

test = cocotb.test(timeout_time=16, timeout_unit="us")


def qp_to(peer, index):
    return Qp(index, peer, peer_qpn=0x0ABC00 + index)


# This comes first, so that the tables have never been written.
@test
async def input_that_comes_while_the_tables_are_cleared_does_nothing(dut):
    nic = Nic(dut)
    await nic.run(reset=True)
    qp = qp_to(PEER, 900)
    await nic.ring(qp, MTU)
    await nic.report(qp, Report.TIMEOUT, MTU)
    await nic.deliver(frames.data(PEER, LOCAL, qp.qpn, ecn=Ecn.CE))
    await nic.deliver(frames.cnp(PEER, LOCAL, qp.qpn))
    await nic.deliver(frames.notice(PEER, LOCAL, qp.peer_qpn, load=2048, share=1))
    await nic.configure()
    await nic.expect_silence()
    await nic.registers.expect(rx_unknown_destination=3, transport_unknown_qp=2)


@test
async def registers_identify_the_core_and_refuse_a_partial_write(dut):
    registers = (await Nic.start(dut)).registers
    values = {name: await registers.read(name) for name in registers.addresses}
    assert values["identity"] == 0x574E0001
    assert (values["max_frame"], values["cnp_dscp"], values["dce_tcp_g"]) == (4224, 48, 1019)
    assert await registers.read_at(max(registers.addresses.values()) + 4) == 0

    await registers.write(cnp_vlan=0xFFF)
    await registers.expect_refusal(cnp_vlan=0x1000)
    refused = await registers.bus.write(registers.addresses["cnp_vlan"], bytes(2))
    assert refused.resp == AxiResp.SLVERR
    await registers.expect(cnp_vlan=0xFFF)


@test
async def received_frames_reach_the_transport_and_are_counted(dut):
    nic = await Nic.start(dut)
    whole = frames.data(PEER, LOCAL, QPN_BASE, payload=200)
    faults = {"rx_errored": 1, "rx_truncated": 2, "rx_not_roce": 1, "rx_unknown_destination": 1, "rx_unknown_qp": 1}
    async with nic.registers.counting(rx_frames=7, **faults):
        await nic.from_mac.send(AxiStreamFrame(whole, tuser=1))
        assert (await nic.to_transport.recv()).tuser == 1
        for frame in (whole, whole[:20], whole[:100], frames.not_ip(PEER, LOCAL), frames.data(PEER, OTHER_PEER)):
            await nic.deliver(frame)
        await nic.deliver(frames.cnp(PEER, LOCAL, QPN_BASE - 1))
        await nic.expect_silence()


@test
async def a_qp_that_was_never_loaded_is_closed(dut):
    nic = await Nic.start(dut)
    qp = qp_to(PEER, 15)
    async with nic.registers.counting(transport_unknown_qp=1, rp_cnp_ignored=1, dart_counts_ignored=1):
        await nic.ring(qp, MTU)
        await nic.deliver(frames.data(PEER, LOCAL, qp.qpn, ecn=Ecn.CE))
        await nic.deliver(frames.cnp(PEER, LOCAL, qp.qpn))
        await nic.deliver(frames.count(PEER, LOCAL, qp.peer_qpn, senders=2, share=1))
        await nic.expect_silence()


@test
async def a_doorbell_becomes_grants_and_frames_under_back_pressure(dut):
    nic = await Nic.start(dut)
    qp = await nic.load(qp_to(PEER, 1), Algorithm.NONE)
    for seed, stream in enumerate((nic.grants, nic.from_transport, nic.to_mac)):
        stream.set_pause_generator(stalls(seed))
    async with nic.registers.counting(grants=9, tx_frames=9):
        await nic.ring(qp, 8 * MTU + 100)
        grants = await nic.transmit(qp, 9)
        assert [grant.allowance for grant in grants] == [MTU] * 8 + [100]
        await nic.expect_silence()


@test
async def a_fixed_rate_paces_grants(dut):
    nic = await Nic.start(dut)
    qp = await nic.load(qp_to(PEER, 2), Algorithm.FIXED_RATE, mbps=10_000)
    await nic.expect_pace(qp, mbps=10_000)


@test
async def a_window_holds_grants_until_bytes_leave_it(dut):
    nic = await Nic.start(dut)
    qp = await nic.load(qp_to(PEER, 3), Algorithm.NONE, window=3 * MTU)
    await nic.ring(qp, 4 * MTU)
    await nic.transmit(qp, 3)
    await nic.expect_silence()

    # The rewound packet is granted again, and fills the window before the fourth.
    for kind in (Report.REWIND, Report.ACKED):
        await nic.report(qp, kind, MTU)
        await nic.transmit(qp, 1)
        await nic.expect_silence()

    await nic.report(qp, Report.RESET, 0)
    await nic.ring(qp, MTU)
    assert [grant.epoch for grant in await nic.transmit(qp, 1)] == [1]


@test
async def a_mark_draws_one_cnp(dut):
    nic = await Nic.start(dut)
    qp = await nic.load(qp_to(PEER, 4), Algorithm.DCQCN)
    async with nic.registers.counting(np_ecn_marked_roce_packets=2, np_cnp_sent=1):
        await nic.deliver(frames.data(PEER, LOCAL, qp.qpn))
        await nic.expect_silence()
        await nic.deliver(frames.data(PEER, LOCAL, qp.qpn, psn=1, ecn=Ecn.CE))
        assert bytes(await nic.to_mac.recv()) == frames.cnp(LOCAL, PEER, qp.peer_qpn)
        # This one is within `min_time_between_cnps`.
        await nic.deliver(frames.data(PEER, LOCAL, qp.qpn, psn=2, ecn=Ecn.CE))
        await nic.expect_silence()


@test
async def a_cnp_cuts_the_rate(dut):
    nic = await Nic.start(dut)
    qp = await nic.load(qp_to(PEER, 5), Algorithm.DCQCN, mbps=40_000)
    await nic.registers.write(watch_qp=qp.index)
    cnp = frames.cnp(PEER, LOCAL, qp.qpn)
    async with nic.registers.counting(rx_icrc_errors=1, rp_cnp_handled=1):
        await nic.deliver(frames.damaged(cnp))
        await nic.deliver(cnp)
        await nic.cycles(round(3.7 * CLOCK_MHZ))
    await nic.registers.expect(watch_rate=40_000 * UNITS_PER_MBPS)

    # The example in dcqcn.md: 20.39 Gb/s at 4 us.
    await nic.cycles(round(0.6 * CLOCK_MHZ))
    assert await nic.registers.read("watch_rate") / UNITS_PER_MBPS == approx(20_390, abs=10)
    await nic.expect_pace(qp, mbps=20_390)


@test
async def a_loss_alone_slows_no_qp_and_a_long_gap_draws_a_cnp(dut):
    nic = await Nic.start(dut)
    features = ("roce_slow_restart_en", "cnp_on_out_of_sequence", "roce_adp_retrans_en")
    qp = await nic.load(qp_to(PEER, 12), Algorithm.DCQCN)
    await nic.registers.write(**dict.fromkeys(features, 1), watch_qp=qp.index)
    await nic.ring(qp, MTU)
    (first,) = await nic.transmit(qp, 1)
    await nic.report(qp, Report.TIMEOUT, MTU)
    (again,) = await nic.transmit(qp, 1)
    assert (first.advice, again.advice) == (4, 5)
    await nic.report(qp, Report.GAP, 16 << 16)
    assert await receive(nic.to_mac, 1) == [frames.cnp(LOCAL, PEER, qp.peer_qpn)]
    await nic.registers.expect(watch_rate=LINE_MBPS * UNITS_PER_MBPS)
    await nic.registers.write(**dict.fromkeys(features, 0))


@test
async def a_pause_stops_grants_and_data_but_not_acks(dut):
    nic = await Nic.start(dut)
    qp = await nic.load(qp_to(PEER, 6), Algorithm.NONE)
    await nic.ring(qp, MTU)
    granted_before = await nic.grant()
    await nic.deliver(frames.pfc(PEER, frames.LONGEST_PAUSE))
    await nic.cycles(32)

    held = await nic.answer(qp, granted_before)
    await nic.ring(qp, MTU)
    ack = frames.ack(LOCAL, PEER)
    await nic.from_transport.send(AxiStreamFrame(ack, tid=qp.index, tuser=0))
    assert await receive(nic.to_mac, 1) == [ack]
    await nic.expect_silence()
    await nic.registers.expect(paused=1 << DATA_PRIORITY)

    # `pause_req` takes over from the frame's pause.
    dut.pause_req.value = 1 << DATA_PRIORITY
    await nic.deliver(frames.pfc(PEER, 0))
    await nic.expect_silence()
    dut.pause_req.value = 0
    assert await receive(nic.to_mac, 1) == [held]
    await nic.transmit(qp, 1)


@test
async def a_global_pause_stops_acks_too(dut):
    nic = await Nic.start(dut)
    await nic.deliver(frames.global_pause(PEER, frames.LONGEST_PAUSE))
    await nic.cycles(32)
    ack = frames.ack(LOCAL, PEER)
    await nic.from_transport.send(AxiStreamFrame(ack, tid=0, tuser=0))
    await nic.expect_silence()
    await nic.deliver(frames.global_pause(PEER, 0))
    assert await receive(nic.to_mac, 1) == [ack]


@test
async def a_strangers_cnp_and_mark_are_only_counted(dut):
    nic = await Nic.start(dut)
    qp = await nic.load(qp_to(PEER, 13), Algorithm.DCQCN)
    async with nic.registers.counting(rx_not_from_peer=2, rp_cnp_handled=0):
        await nic.deliver(frames.cnp(OTHER_PEER, LOCAL, qp.qpn))
        await nic.deliver(frames.data(OTHER_PEER, LOCAL, qp.qpn, ecn=Ecn.CE))
        await nic.expect_silence()


@test
async def software_sees_a_qps_bytes_and_flushes_them(dut):
    nic = await Nic.start(dut)
    qp = await nic.load(qp_to(PEER, 14), Algorithm.FIXED_RATE, mbps=10)
    await nic.registers.write(watch_qp=0)
    await nic.registers.expect(watch_effective_rate=0, watch_backlog=0)
    await nic.ring(qp, 3 * MTU)
    grant = await nic.grant()
    await nic.registers.write(watch_qp=qp.index)
    await nic.registers.expect(watch_backlog=2 * MTU, watch_in_flight=MTU, watch_unanswered=1)
    await nic.registers.write(qp_flush=qp.index)
    await nic.registers.expect(watch_backlog=0, watch_in_flight=0, watch_unanswered=0)
    await nic.registers.expect(watch_effective_rate=10 * UNITS_PER_MBPS)
    async with nic.registers.counting(transport_surplus_answers=1):
        late = await nic.answer(qp, grant)
        assert await receive(nic.to_mac, 1) == [late]


@test
async def a_pause_ends_after_its_quanta(dut):
    nic = await Nic.start(dut)
    qp = await nic.load(qp_to(PEER, 7), Algorithm.NONE)
    quanta = 150
    await nic.from_mac.send(frames.pfc(PEER, quanta))
    paused_at = first_cycle(await nic.to_transport.recv())
    await nic.cycles(32)
    await nic.ring(qp, MTU)
    (grant,) = await nic.transmit(qp, 1)
    assert 0 <= grant.cycle - paused_at - quanta * 512 * CLOCK_MHZ / LINE_MBPS <= 64


@test
async def a_notice_sets_the_rate(dut):
    nic = await Nic.start(dut)
    qp = await nic.load(qp_to(PEER, 8), Algorithm.ENCC)
    load, share_mbps = 10, 30_000
    async with nic.registers.counting(encc_notices_ignored=1, encc_notices_obeyed=1):
        for receiver in (OTHER_PEER, PEER):
            notice = frames.notice(receiver, LOCAL, qp.peer_qpn, load=load * 1024, share=share_mbps * UNITS_PER_MBPS)
            await nic.deliver(notice)
        await nic.expect_silence()
    await nic.expect_pace(qp, mbps=(LINE_MBPS / load + share_mbps) / 2)


@test
async def a_receivers_count_gives_a_sender_its_share(dut):
    # The marks of other tests would still hold the receiver's state.
    nic = await Nic.start(dut, reset=True)
    await nic.registers.write(line_rate=40_000, dart_spacing=4, dart_settling=4)
    first, second = qp_to(PEER, 9), Qp(10, OTHER_PEER, peer_qpn=QPN_BASE + 11)
    whole = 40_000 * UNITS_PER_MBPS
    half = (whole - (whole >> 6)) // 2
    for qp in (first, second):
        await nic.load(qp, Algorithm.DART)

    # An expected message draws counts at once.
    await nic.report(first, Report.EXPECT, 0)
    assert await receive(nic.to_mac, 1) == [frames.count(LOCAL, first.peer, first.qpn, senders=1, share=whole)]
    await nic.report(second, Report.EXPECT, 0)
    counts = [frames.count(LOCAL, qp.peer, qp.qpn, senders=2, share=half) for qp in (first, second)]
    assert sorted(await receive(nic.to_mac, 2)) == sorted(counts)
    await nic.registers.expect(dart_senders=2, dart_counts_sent=3)

    # The same core now plays the second sender, and hears the count that it made.
    await nic.become(second.peer)
    sender = await nic.load(Qp(11, LOCAL, peer_qpn=second.qpn), Algorithm.DART)
    await nic.deliver(counts[1])
    await nic.expect_silence()
    await nic.registers.expect(dart_counts_obeyed=1)
    await nic.expect_pace(sender, mbps=half / UNITS_PER_MBPS)
