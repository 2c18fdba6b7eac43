"""Three Soft-RoCE guests through the switch. With no static neighbours, they must find each other through it."""

from contextlib import ExitStack, closing

import pytest

from guest import Guest
from packets import Packet
from star import ETHERNET_HEADER, Star

MTU = 9000
# Not `rx_unroutable`, since Linux also sends to multicast groups, such as that of all routers.
LOSSES = ["rx_oversize_pkts_phy", "rx_undersize_pkts_phy", "rx_discards_phy", "rx_storage_discards"]
WRITE_LAST, READ_REQUEST = 8, 12


@pytest.fixture(scope="module")
def star():
    with ExitStack() as stack:
        guests = []
        for number in (1, 2, 3):
            guests.append(Guest(number))
            stack.callback(guests[-1].stop)
        for guest in guests:
            guest.configure(MTU)
        yield stack.enter_context(closing(Star(guests, MTU)))


@pytest.fixture(params=[(0, 1), (1, 2), (2, 0)], ids="{0[0]}to{0[1]}".format)
def pair(request, star):
    return [star.guests[port] for port in request.param]


@pytest.fixture(params=[4, 6], ids="ipv{}".format)
def version(request):
    return request.param


def address(guest, version):
    return guest.ipv4 if version == 4 else guest.ipv6


def rc_packets(frames):
    return [packet for frame in frames if (packet := Packet.of(frame)) and packet.is_rc]


def check(star, pair, version):
    """Nothing was dropped for want of room, and only its peer got a guest's RC packets: unchanged, and in order."""
    assert {name: star.counts(name) for name in LOSSES} == {key: [0, 0, 0] for key in LOSSES}
    for sender, receiver in (pair, pair[::-1]):
        sent = rc_packets(star.sent[sender])
        assert rc_packets(star.delivered[receiver]) == sent
        assert {packet.destination for packet in sent} == {address(receiver, version).packed}
    assert not any(rc_packets(star.delivered[guest]) for guest in star.guests if guest not in pair)


def ping(star, client, target, size=56):
    """The guest forgets its neighbours first, so it must ask for this one."""
    client.run("ip neigh flush dev eth0")
    assert " 0% packet loss" in star.run(client, f"ping -c 2 -A -W 20 -s {size} {target}")


def test_ping_passes(star, pair, version):
    ping(star, pair[0], address(pair[1], version))


def test_ping_passes_in_frames_of_the_whole_mtu(star, pair, version):
    ping(star, pair[0], address(pair[1], version), MTU - 8 - (20 if version == 4 else 40))
    assert [max(map(len, star.delivered[guest])) for guest in pair] == [ETHERNET_HEADER + MTU] * 2


def test_ping_passes_to_a_link_local_address(star, pair):
    ping(star, pair[0], f"fe80::ff:fe00:{pair[1].lid:x}%eth0")


def test_rping_passes(star, pair, version):
    client, server = pair
    program = f"rping -V -C 3 -S 20000 -a {address(server, version)}"
    star.run(client, f"{program} -c", (server, f"{program} -s"))
    check(star, pair, version)
    assert sum(packet.opcode == READ_REQUEST for packet in rc_packets(star.delivered[client])) >= 3


def test_ib_write_bw_passes(star, pair, version):
    """The timeout is 17 s, since the simulation is slow. The tool's own connection is over IPv4 in either case."""
    client, server = pair
    program = "ib_write_bw --CPU-freq --qp-timeout 22 --mtu 4096 --size 16384 --iters 20"
    on_client, on_server = (f"{program} -x {guest.gid_index(address(guest, version))}" for guest in pair)
    star.run(client, f"{on_client} {server.ipv4}", (server, on_server))
    check(star, pair, version)
    assert sum(packet.opcode == WRITE_LAST for packet in rc_packets(star.delivered[server])) == 20
