"""Linux's Soft-RoCE and stock rdma-core, through two in-line cores."""

import random
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

from guest import Guest
from inline import Algorithm, QpSettings
from link import CYCLES_PER_US, TRAFFIC_CLASS, Link
from packets import CE, with_traffic_class


@pytest.fixture(scope="module")
def guests():
    with ExitStack() as stack:
        pair = []
        for number in (1, 2):
            pair.append(Guest(number))
            stack.callback(pair[-1].stop)
        for guest in pair:
            guest.configure()
        # Use up a QP number, so that the two ends of a connection differ.
        pair[1].run(f"! ibv_ud_pingpong --gid-idx 0 {pair[1].ipv4}")
        yield pair


@pytest.fixture
def link(guests):
    with closing(Link(*guests)) as link:
        yield link


def gaps(link):
    """How often Linux has seen a packet out of sequence."""
    return sum(host.guest.counter(name) for host in link.hosts for name in ["out_of_seq_request", "rcvd_seq_err"])


def run_lossless(link, server, client):
    before = gaps(link)
    printed = link.run(server, client)
    assert gaps(link) == before, "Linux saw packets out of order"
    link.check()
    return printed


def perftest(link, program, version=4):
    """The timeout is 17 s, since the simulation is slow. The tools' own connection is over IPv4 in either case."""
    client, server = (host.guest for host in link.hosts)
    gids = [guest.gid_index(guest.ipv4 if version == 4 else guest.ipv6) for guest in (server, client)]
    program += f" --CPU-freq --qp-timeout 22 --mtu {link.qp.mtu}"
    run_lossless(link, f"{program} -x {gids[0]}", f"{program} -x {gids[1]} {server.ipv4}")


def transfer(link, run=run_lossless):
    assert "the payload is right" in run(link, "checked_transfer", f"checked_transfer {link.server.guest.ipv4}")


def count(host, *opcodes):
    return sum(packet.opcode in opcodes for _, packet in host.sent)


@pytest.mark.parametrize(
    ("program", "version", "last_opcode", "messages"),
    [
        ("ib_write_bw --size 16384 --iters 20 --qp 4", 4, 8, 80),
        ("ib_write_bw --size 16384 --iters 20", 6, 8, 20),
        ("ib_read_bw --size 16384 --iters 50", 4, 12, 50),
        ("ib_send_bw --size 16384 --iters 50", 4, 2, 50),
        ("ib_atomic_bw --iters 50", 4, 20, 50),
    ],
)
def test_perftest_passes(link, program, version, last_opcode, messages):
    perftest(link, program, version)
    assert count(link.client, last_opcode) == messages
    assert {len(packet.source) for _, packet in link.client.sent} == {4 if version == 4 else 16}


def test_datagrams_pass_untouched(link):
    server = link.server.guest
    program = f"ibv_ud_pingpong --gid-idx {server.gid_index(server.ipv4)} --iters 20 --size 1024 --events --chk"
    assert "20 iters" in run_lossless(link, program, f"{program} {server.ipv4}")
    assert [sum(packet.is_datagram for _, packet in host.delivered) for host in link.hosts] == [20, 20]


def test_rping_passes(link):
    program = f"rping -V -C 5 -S 20000 -a {link.server.guest.ipv4}"
    run_lossless(link, f"{program} -s", f"{program} -c")
    assert count(link.server, 12) >= 5 and count(link.server, 8) >= 5


def test_the_payload_is_right(link):
    transfer(link)


def test_the_payload_is_right_under_dart(link):
    link.qp = QpSettings(Algorithm.DART)
    transfer(link)
    for host in link.hosts:
        assert host.core.get("dart_counts_obeyed") > 0
        assert host.core.get("watch_window") > 0


def test_a_window_holds_though_few_packets_ask_for_an_ack(link):
    window = 8
    link.qp = QpSettings(mtu=1024, window_bytes=window * 1024)
    perftest(link, "ib_write_bw --size 102400 --iters 5")
    sent, acked = link.client.sent, {packet.psn: cycle for cycle, packet in link.client.delivered}
    asking = [(at, packet) for at, (_, packet) in enumerate(sent) if packet.asks_for_ack]
    assert len(asking) * window < len(sent)
    # The link's round trip alone would hold 45 packets.
    beyond = [sum(cycle < acked[packet.psn] for cycle, _ in sent[at + 1 :]) for at, packet in asking]
    print("packets sent before an ACK that was asked for:", beyond)
    assert max(beyond) <= window


def test_marks_cut_the_rate_and_it_recovers(link):
    packets, marked, sender = 1600, range(100, 200), link.client
    # The default 300 us between increases would take minutes to simulate.
    sender.core.set("rpg_time_reset", 20)
    sender.core.set("rpg_hai_rate", 5000)

    def mark(host, _cycle, packet):
        is_marked = host is sender and len(sender.sent) in marked
        return [replace(packet, frame=with_traffic_class(packet.frame, TRAFFIC_CLASS | CE)) if is_marked else packet]

    def is_a_guest_behind():
        """Soft-RoCE acknowledges each message, and sends up to 128 packets beyond its last ACK."""
        is_due = len(sender.posted) < min(16 * len(sender.delivered) + 112, packets)
        return bool(sender.posted) and (is_due or len(link.server.posted) < len(link.server.delivered) // 16)

    link.wire, link.waits = mark, is_a_guest_behind
    perftest(link, f"ib_write_bw --size 65536 --iters {packets // 16}")

    def gbps(first):
        cycles, bits = sender.sent[first + 16][0] - sender.sent[first][0], sender.sent[first : first + 16]
        return sum(packet.wire_bits for _, packet in bits) * CYCLES_PER_US / cycles / 1000

    rates = [gbps(first) for first in range(0, packets - 16, 16)]
    print("Gb/s on the wire:", *(f"{rate:.1f}" for rate in rates))
    assert min(rates[1 : marked.start // 16]) > 97 and min(rates) < 30 and min(rates[-5:]) > 97
    assert link.server.core.get("np_ecn_marked_roce_packets") == len(marked)
    assert (
        link.server.core.get("np_cnp_sent") == sender.core.get("rp_cnp_handled") == sender.core.get("rx_filtered") > 0
    )


def test_the_payload_is_right_with_one_percent_dropped(link):
    link.open(without_pfc=True)
    chance, dropped = {id(host): random.Random(seed) for seed, host in enumerate(link.hosts)}, []

    def drop(host, _cycle, packet):
        if chance[id(host)].random() >= 0.01:
            return [packet]
        dropped.append(packet)
        return []

    link.wire, before = drop, gaps(link)
    transfer(link, Link.run)
    link.check()
    print(len(dropped), "dropped;", [host.core.get("stale_discarded") for host in link.hosts], "discarded")
    assert len(dropped) >= 5 and gaps(link) > before
    assert link.client.core.get("packet_seq_err") > 0 and link.server.core.get("out_of_sequence") > 0


def test_a_planted_reordering_fails(link):
    held = []

    def swap_two(host, _cycle, packet):
        if host is not link.client or len(host.sent) != 2:
            return [packet]
        held.append(packet)
        return held[::-1] if len(held) == 2 else []

    link.plant = swap_two
    with pytest.raises(AssertionError, match="Linux saw packets out of order"):
        perftest(link, "ib_write_bw --size 16384 --iters 5")
    with pytest.raises(AssertionError, match="packets are changed or out of order"):
        link.check()
