"""Holds the worked example to RoCEv2, to the NIC's manual and to the integration guide."""

import re
import shutil
import struct
from typing import NamedTuple

import pytest
from scapy.contrib.roce import AETH, BTH
from scapy.layers.inet import IP, UDP
from scapy.layers.l2 import Ether
from scapy.utils import wrpcap
from simulation import EXAMPLE, EXPORT, ROOT, simulate, tool

SOURCES, SINK = (1, 2), 3
SINK_PORT_BASE = 0x1300
MTU = 1024
FIRST, MIDDLE, LAST, ONLY, ACKNOWLEDGE, CNP = 0x06, 0x07, 0x08, 0x0A, 0x11, 0x81
READ, RESPONSE_FIRST, RESPONSE_MIDDLE, RESPONSE_LAST, RESPONSE_ONLY = range(0x0C, 0x11)
ACKED, UNUSED, VOID = 0, 4, 6
ECT_0, CE = 2, 3
RTL = sorted((EXAMPLE / "rtl").glob("*.v"))
GUIDE = (ROOT / "docs/grants.md").read_text()


@pytest.fixture(scope="module")
def incast(tmp_path_factory):
    return simulate("incast", tmp_path_factory.mktemp("incast"))


def roce(source, target, tos, transport):
    ethernet = Ether(src=f"02:00:00:00:00:0{source}", dst=f"02:00:00:00:00:0{target}")
    ip = IP(src=f"10.0.0.{source}", dst=f"10.0.0.{target}", tos=tos, id=0, flags="DF", ttl=64)
    return bytes(ethernet / ip / UDP(sport=0xC000 + target, dport=4791, chksum=0) / transport)


def memory(address, length):
    return bytes((at ^ at >> 8) & 0xFF for at in range(address, address + length))


def packets(run, source):
    """The opcode, RETH and payload of each packet of the messages that a host has posted."""
    for address, length in run.events("post", source):
        message = memory(address, length)
        for offset in range(0, max(length, 1), MTU):
            is_last = offset + MTU >= length
            if offset == 0:
                yield ONLY if is_last else FIRST, struct.pack(">QII", address, 0x1234, length), message[:MTU]
            else:
                yield LAST if is_last else MIDDLE, b"", message[offset : offset + MTU]


def writes(run, source, target, ecn=ECT_0):
    """Those packets as scapy builds them, with its own lengths, checksum and ICRC."""
    for psn, (opcode, reth, payload) in enumerate(packets(run, source)):
        pad = -len(payload) % 4
        bth = BTH(opcode=opcode, migreq=1, padcount=pad, dqpn=0x100 + source, ackreq=1, psn=psn)
        yield roce(source, target, 3 << 5 | ecn, bth / (reth + payload + bytes(pad)))


def having(frames, *opcodes):
    return [frame for frame in frames if frame.data[42] in opcodes]


def data(frames):
    return having(frames, FIRST, MIDDLE, LAST, ONLY)


def check_writes(run, source, target):
    sent = [frame.data for frame in data(run.frames("from", source))]
    assert sent, "nothing was sent"
    assert sent == list(writes(run, source, target)), "the frames are not scapy's"


def check_acks(run, source, target, frames):
    opcodes = [opcode for opcode, _, _ in packets(run, source)]
    psns = []
    for frame in having(frames, ACKNOWLEDGE):
        psns.append(psn := Ether(frame.data)[BTH].psn)
        bth = BTH(opcode=ACKNOWLEDGE, migreq=1, dqpn=0x100 + target, psn=psn)
        aeth = AETH(syndrome=0x1F, msn=sum(opcode in (LAST, ONLY) for opcode in opcodes[: psn + 1]))
        assert frame.data == roce(target, source, 6 << 5, bth / aeth)
    assert psns == sorted(set(psns))
    assert psns[-1] == len(opcodes) - 1


def check_accounts(run, source):
    def reported(kind):
        return [count for its_kind, count in run.events("report", source) if its_kind == kind]

    grants = [allowance for (allowance,) in run.events("grant", source)]
    echoes = [allowance for (allowance,) in run.events("answer", source) if allowance]
    costs = [max(len(payload), 1) for _, _, payload in packets(run, source)]
    assert sorted(grants) == sorted(echoes + reported(VOID)), "not every grant is answered once"
    assert all(cost <= echo for cost, echo in zip(costs, echoes, strict=True)), "a packet exceeds its grant"
    assert sum(count for (count,) in run.events("doorbell", source)) == sum(costs)
    assert sum(reported(UNUSED)) == sum(grants) - sum(costs)
    assert sum(reported(ACKED)) == sum(costs), "not every byte is reported as acked"


def gbps(frames):
    """On the wire, with FCS, preamble and gap."""
    return sum(8 * (len(frame.data) + 24) for frame in frames[:-1]) / (frames[-1].nanoseconds - frames[0].nanoseconds)


@pytest.mark.parametrize("source", SOURCES)
def test_a_source_sends_its_messages_against_grants(incast, source):
    check_writes(incast, source, SINK)
    check_accounts(incast, source)
    check_acks(incast, source, SINK, incast.frames("to", source))


def test_every_frame_arrives_unchanged_but_for_its_mark(incast):
    marks = 0
    for source in SOURCES:
        arrived = [frame.data for frame in incast.frames("to", SINK) if frame.data[29] == source]
        for frame, plain, marked in zip(
            arrived, writes(incast, source, SINK), writes(incast, source, SINK, CE), strict=True
        ):
            assert frame in (plain, marked)
            marks += frame == marked
    assert 0 < marks == incast.figure("port 3: tx_ecn_marked") == incast.figure("host 3: np_ecn_marked_roce_packets")
    posted = sum(length for source in SOURCES for _, length in incast.events("post", source))
    assert incast.figure("host 3: received_bytes") == posted


def test_tshark_reads_the_messages_that_were_posted(incast):
    wrpcap(str(incast.folder / "sink.pcap"), [frame.data for frame in incast.frames("to", SINK)], linktype=1)
    fields = ("-eip.src", "-einfiniband.reth.va", "-einfiniband.reth.dmalen")
    read = tool("tshark", "-r", "sink.pcap", "-Y", "infiniband.reth", "-Tfields", *fields, folder=incast.folder)
    rows = [line.split() for line in read.splitlines()]
    for source in SOURCES:
        messages = [(int(address, 0), int(length)) for ip, address, length in rows if ip == f"10.0.0.{source}"]
        assert messages == incast.events("post", source)


@pytest.mark.parametrize("source", SOURCES)
def test_a_cnp_slows_a_source_that_ran_at_line_rate(incast, source):
    cnps = having(incast.frames("to", source), CNP)
    assert 0 < incast.figure(f"host {source}: rp_cnp_handled") <= len(cnps)
    assert incast.figure(f"host {source}: watch_rate") / 16 <= 45_000
    sent = data(incast.frames("from", source))
    # The pacer wakes a QP every 8 cycles, so its first grants may each come a little later, until one is already due.
    assert gbps([frame for frame in sent[4:] if frame.nanoseconds < cnps[0].nanoseconds]) == pytest.approx(100, abs=2)
    assert gbps(sent[-10:-3]) == pytest.approx(45, rel=0.1)
    assert having(incast.frames("to", source), ACKNOWLEDGE, CNP) == incast.frames("to", source), "it was paused"


def test_the_sinks_link_is_full_and_no_faster_than_100_gbps(incast):
    assert gbps(incast.frames("to", SINK)[:30]) == pytest.approx(100, abs=1)


def test_the_guide_prints_what_the_run_does(incast):
    names = re.compile(r"^(?:host|port) \d: \w+", re.MULTILINE)
    assert names.findall(GUIDE) == names.findall(incast.printed)
    assert f"host 3: received_bytes {incast.figure('host 3: received_bytes')}\n" in GUIDE


def listed_writes(heading):
    """The address, the register's name if it has one, and the value of each row under a heading of the guide."""
    section = GUIDE.split(f"# {heading}\n")[1].split("\n#")[0]
    rows = re.findall(r"^\| `(0x\w+)` \| (?:`(\w+)`)?[^|]*\| ([^|]+) \|", section, re.MULTILINE)
    return [(int(address, 16), name, value) for address, name, value in rows]


def has_register(core, address, name):
    return f"| `{address:#05x}` | `{name}` |" in (ROOT / f"docs/{core}.md").read_text()


def test_the_guide_lists_the_nics_writes(incast):
    own, of_qp = listed_writes("The host"), listed_writes("Each QP")
    listed = own + [(address, name, value.replace("q", qp)) for qp in "123" for address, name, value in of_qp]
    summed = [(address, sum(int(term, 0) for term in value.split("+"))) for address, _, value in listed]
    assert summed == incast.events("write", 1)
    assert all(has_register("nic", address, name) for address, name, _ in listed)


def test_the_guide_lists_the_switchs_writes(incast):
    listed = listed_writes("The switch")
    assert [(address, int(value, 0)) for address, _, value in listed] == incast.events("write", "switch")
    assert all(has_register("switch", address % SINK_PORT_BASE, name) for address, name, _ in listed if name)


def check_loopback(run):
    check_writes(run, 1, 1)
    check_accounts(run, 1)
    check_acks(run, 1, 1, run.frames("from", 1))


def test_a_host_writes_messages_of_every_shape_to_itself(tmp_path):
    run = simulate("loopback", tmp_path)
    check_loopback(run)
    assert {len(frame.data) % 64 for frame in run.frames("from", 1)} == set(range(2, 64, 4))
    assert {kind for kind, _ in run.events("report", 1)} == {ACKED, UNUSED, VOID}


def replies(run):
    """What host 1 owes host 2 for each request in turn, as scapy builds it."""
    psn, ack_priority = 0, 6
    for msn, (request, address, length) in enumerate(run.events("request", 2), 1):
        aeth, message = bytes(AETH(syndrome=0x1F, msn=msn)), memory(address, length)
        parts = [(ACKNOWLEDGE, b"")]
        if request == READ:
            payloads = [message[offset : offset + MTU] for offset in range(0, max(length, 1), MTU)]
            several = [RESPONSE_FIRST, *[RESPONSE_MIDDLE] * (len(payloads) - 2), RESPONSE_LAST]
            parts = list(zip(several if length > MTU else [RESPONSE_ONLY], payloads, strict=True))
            ack_priority = 3
        for opcode, payload in parts:
            pad = -len(payload) % 4
            bth = BTH(opcode=opcode, migreq=1, padcount=pad, dqpn=0x101, psn=psn)
            tos = ack_priority << 5 if opcode == ACKNOWLEDGE else 3 << 5 | ECT_0
            yield roce(1, 2, tos, bth / ((b"" if opcode == RESPONSE_MIDDLE else aeth) + payload + bytes(pad)))
            psn += 1


def check_reads(run):
    sent = run.frames("from", 1)
    assert [Ether(frame.data)[BTH].psn for frame in sent] == list(range(8)), "the replies are not in PSN order"
    assert [frame.data for frame in sent] == list(replies(run))
    (first_resume,), (second_resume,) = run.events("resume", 1)
    assert first_resume < sent[1].nanoseconds and second_resume < sent[-1].nanoseconds, "a pause is not obeyed"


def test_acks_and_responses_leave_in_psn_order_and_obey_the_cmacs_pauses(tmp_path):
    check_reads(simulate("reads", tmp_path))


class Fault(NamedTuple):
    file: str
    sound: str
    faulty: str
    complaint: str
    top: str = "loopback"


FAULTS = {
    "an ICRC that both ends get wrong alike": Fault("example_icrc.v", " | 512'hff << 8*46", "", "not scapy's"),
    "half an ICRC": Fault("example_framer.v", "icrc[31:16]", "16'd0", "a damaged packet"),
    "a skipped PSN": Fault("example_source.v", "packet_psn + 24'd1", "packet_psn + 24'd2", "out of order"),
    "a payload that starts again": Fault("example_source.v", " + {40'd0, offset}", "", "a wrong payload"),
    "an ACK that overtakes": Fault("example_replies.v", "has_read[read_qp] <= 1'b1;", "", "PSN order", "reads"),
    "an endless pause": Fault("example_host.v", "ack = stat_rx_pause_req", "ack = 9'd0", "never ends", "reads"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_found(fault, tmp_path):
    file, sound, faulty, complaint, top = FAULTS[fault]
    copy = shutil.copytree(EXAMPLE, tmp_path / "example")
    text = (copy / "rtl" / file).read_text()
    assert text.count(sound) == 1, f"{file} no longer has `{sound}` once"
    (copy / "rtl" / file).write_text(text.replace(sound, faulty))
    check, options = (check_reads, []) if top == "reads" else (check_loopback, ["-Ploopback.MESSAGES=1"])
    with pytest.raises(AssertionError, match=complaint):
        check(simulate(top, tmp_path, *options, example=copy))


def test_verilator_has_no_warning(tmp_path):
    options = ("--lint-only", "-Wall", "--default-language", "1364-2005", "--top-module", "example_host")
    tool("verilator", *options, f"-I{EXAMPLE / 'rtl'}", "-y", EXPORT, *RTL, folder=tmp_path)


def test_yosys_synthesizes_it_without_a_latch():
    script = (
        f'read_verilog -lib "{EXPORT}/weir_nic.v"; read_verilog {" ".join(file.name for file in RTL)}; '
        "synth -top example_host -run :fine -noshare -nofsm; check -assert; select -assert-none t:*latch*"
    )
    tool("yosys", "-q", "-p", script, folder=EXAMPLE / "rtl")
