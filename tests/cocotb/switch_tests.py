"""`weir_switch` against docs/switch.md, encc.md and dart.md."""

import cocotb
from cocotb.triggers import select
from cocotbext.axi import AxiResp, AxiStreamFrame
from pytest import approx

from bench import frames
from bench.core import receive, stalls
from bench.frames import DATA_PRIORITY, UNITS_PER_MBPS, Ecn, Host, Opcode
from bench.switch import ECMP_HOST, ECMP_PORTS, LID_COUNT, SWITCH, Switch

test = cocotb.test(timeout_time=8, timeout_unit="us")


# This comes first, so that the tables have never been written.
@test
async def frames_that_come_before_the_tables_are_unroutable(dut):
    switch = Switch(dut)
    await switch.run(reset=True)
    for port in switch.ports:
        port.rx.send_nowait(frames.data(port.host, ECMP_HOST, opcode=Opcode.SEND_FIRST, tokens=4))
    await switch.expect_silence()
    for port in switch.ports:
        await port.registers.expect(rx_unroutable=1)


@test
async def registers_identify_the_core_and_refuse_a_partial_write(dut):
    switch = await Switch.start(dut)
    registers = switch.registers
    await registers.expect(identity=0x57530001, port_count=len(switch.ports), pool_used=0, max_frame=9216)
    await switch.ports[2].registers.write(reserve=9000)
    await switch.ports[2].registers.expect_refusal(reserve=0xFFFFFF, line_rate=400_000, ecn_seed=0)
    refused = await registers.bus.write(switch.ports[2].registers.addresses["reserve"], bytes(2))
    assert refused.resp == AxiResp.SLVERR
    assert [await port.registers.read("reserve") for port in switch.ports[1:4]] == [4096, 9000, 4096]


@test
async def frames_without_a_route_are_counted(dut):
    switch = await Switch.start(dut)
    await switch.enable()
    port = switch.ports[0]
    # An entry without ports, one that was never written, and a LID beyond the table.
    await port.send(*(frames.data(port.host, Host(lid)) for lid in (LID_COUNT - 1, LID_COUNT, 0x8002)))
    routable = frames.data(port.host, switch.ports[1].host)
    await port.send(AxiStreamFrame(routable, tuser=1), routable[:20], frames.not_ip(port.host, SWITCH))
    await switch.expect_silence()
    await port.registers.expect(
        rx_packets_phy=6, rx_unroutable=3, rx_crc_errors_phy=1, rx_undersize_pkts_phy=1, rx_not_ip=1
    )


@test
async def frames_go_by_their_lid_under_back_pressure(dut):
    switch = await Switch.start(dut)
    await switch.enable()

    def flow(source, destination):
        payloads = (4, 72 + 4 * source.host.lid)
        return [frames.data(source.host, destination.host, psn=size, payload=size) for size in payloads]

    for seed, source in enumerate(switch.ports):
        source.tx.set_pause_generator(stalls(seed))
        for destination in switch.ports:
            for frame in flow(source, destination):
                source.rx.send_nowait(frame)
    for destination in switch.ports:
        arrived = await receive(destination.tx, 2 * len(switch.ports))
        for source in switch.ports:
            sent = flow(source, destination)
            assert [frame for frame in arrived if frame in sent] == sent
    await switch.expect_silence()


@test
async def a_long_queue_marks_ect_frames(dut):
    switch = await Switch.start(dut)
    source, output = switch.ports[:2]

    def burst(*codes):
        return [frames.data(source.host, output.host, psn=psn, ecn=ecn) for psn, ecn in enumerate(codes)]

    sent = burst(Ecn.ECT_0, Ecn.NOT_ECT, Ecn.CE, Ecn.ECT_1, Ecn.ECT_0, Ecn.ECT_0, Ecn.ECT_0)
    await output.registers.write(ecn_kmin=2 * len(sent[0]), ecn_kmax=2 * len(sent[0]))
    await switch.enable()
    await output.pause()
    await source.send(*sent)
    await switch.expect_silence()
    await output.resume()
    # The last three leave at most two frames behind them.
    marked = burst(Ecn.CE, Ecn.NOT_ECT, Ecn.CE, Ecn.CE, Ecn.ECT_0, Ecn.ECT_0, Ecn.ECT_0)
    assert await receive(output.tx, len(sent)) == marked
    await output.registers.expect(tx_ecn_marked=2)


@test
async def a_pause_is_obeyed_and_passed_on(dut):
    switch = await Switch.start(dut)
    source, output = switch.ports[2:4]
    # With frames of 258 bytes, the fourth passes a threshold of an eighth of the free pool.
    await source.registers.write(reserve=0, resume_offset=256)
    await switch.enable(pool_size=8000)
    sent = [frames.data(source.host, output.host, psn=psn, payload=200) for psn in range(5)]
    ack = frames.ack(source.host, output.host)

    await output.pause()
    await source.send(*sent[:3], ack)
    assert await receive(output.tx, 1) == [ack]
    await switch.expect_silence()
    await output.registers.expect(paused=1 << DATA_PRIORITY)

    await source.send(sent[3])
    assert await receive(source.tx, 1) == [frames.pfc(SWITCH, frames.LONGEST_PAUSE)]
    await source.send(sent[4])
    await source.registers.expect(pausing=1 << DATA_PRIORITY)

    await output.resume()
    assert await receive(output.tx, len(sent)) == sent
    assert await receive(source.tx, 1) == [frames.pfc(SWITCH, 0)]
    await switch.registers.expect(pool_used=0)


@test
async def a_deflected_message_keeps_its_port_and_loses_a_token(dut):
    switch = await Switch.start(dut)
    source = switch.ports[0]
    group = [switch.ports[number] for number in ECMP_PORTS]
    for port in group:
        await port.registers.write(deflection_threshold=200)
    await switch.enable()

    def packet(opcode, tokens, qpn=9):
        return frames.data(source.host, ECMP_HOST, qpn, psn=opcode, opcode=opcode, tokens=tokens)

    # The manual does not give the hash, so a frame finds the usual port.
    await source.send(packet(Opcode.SEND_ONLY, 0))
    chosen, _ = await select(*(port.tx.recv() for port in group))
    usual, detour = group[chosen], group[1 - chosen]

    queued = [packet(Opcode.SEND_ONLY, 0, qpn=10)] * 3
    await usual.pause()
    await source.send(*queued)
    await switch.cycles(30)
    await source.send(packet(Opcode.SEND_FIRST, 4))
    assert await receive(detour.tx, 1) == [packet(Opcode.SEND_FIRST, 3)]

    await usual.resume()
    assert await receive(usual.tx, len(queued)) == queued
    await source.send(packet(Opcode.SEND_MIDDLE, 4), packet(Opcode.SEND_LAST, 4), packet(Opcode.SEND_ONLY, 4))
    assert await receive(detour.tx, 2) == [packet(Opcode.SEND_MIDDLE, 3), packet(Opcode.SEND_LAST, 3)]
    assert await receive(usual.tx, 1) == [packet(Opcode.SEND_ONLY, 4)]
    await source.registers.expect(rx_deflected_messages=1, rx_deflected_packets=3)


@test
async def an_overload_draws_a_notice(dut):
    switch = await Switch.start(dut)
    source, output = switch.ports[1:3]
    mbps, round_trip_us = 10_000, 2
    round_trip_bytes = mbps * round_trip_us // 8
    await output.registers.write(
        line_rate=mbps,
        encc_rate=mbps * UNITS_PER_MBPS,
        encc_byte_load=2**34 // round_trip_bytes,
        encc_crowd=round_trip_bytes // 458 // 2,
    )
    await switch.enable(encc_step=round_trip_us * 16 // 8, notice_priorities=1 << DATA_PRIORITY)

    # A paused output sends nothing, so a frame's load is the queue ahead of it: 458 bytes a frame, of 2,500.
    await output.pause()
    sent = [frames.data(source.host, output.host, qpn=0x0ABCDE, psn=psn, payload=400) for psn in range(8)]
    await source.send(*sent[:7])
    await switch.expect_silence()
    await source.send(sent[7])
    (notice,) = await receive(source.tx, 1)
    load, share = frames.load_and_share(notice)
    assert load == approx(1024 * 7 * len(sent[0]) / round_trip_bytes, abs=2)
    assert share == approx(mbps * UNITS_PER_MBPS, abs=1)
    assert notice == frames.notice(output.host, source.host, 0x0ABCDE, load=load, share=share)

    await output.resume()
    assert await receive(output.tx, len(sent)) == sent
    await source.registers.expect(tx_notices=1)
