"""The switch's exported C driver: against the Verilated core, and against the files of `weir route`."""

import json
import re

import pytest

import verilated
from tools import HERE, REPOSITORY, tool
from verilated import STRICT, WEIR

CASES = re.findall(r"^void (?!print)(\w+)\(\) {$", (HERE / "switch_checks.cpp").read_text(), re.MULTILINE)
# That of the first switch of an ns-3 topology.
GUID = "0x200000"
ROUTES, LID_COUNT = 0x40000, 0x108


def run(*arguments):
    return tool(verilated.build("switch", "switch_checks.cpp"), *map(str, arguments))


def route(folder, links, *flags, switches=1):
    """Routes an ns-3 topology whose first nodes are the switches, and returns its registers.txt."""
    nodes = 1 + max(max(link[:2]) for link in links)
    lines = [f"{nodes} {switches} {len(links)}", " ".join(map(str, range(switches)))]
    lines += [f"{one} {other} {mbps}Mbps {ns}ns 0" for one, other, mbps, ns in links]
    (folder / "topology").write_text("\n".join(lines) + "\n")
    tool(WEIR, "route", folder / "topology", "--registers", *flags, "--out", folder / "out")
    return folder / "out/registers.txt"


def star(cables):
    return [(0, host, *cable) for host, cable in enumerate(cables, 1)]


def writes(text):
    return [(int(address, 16), int(value, 16)) for address, value in re.findall(r"(?m)^(0x\w+) (\w+)$", text)]


def lid_by(file, entry):
    """A LID that has this route at the first switch."""
    section = file.read_text().split("\nswitch ")[1]
    return next((address - ROUTES) // 4 for address, value in writes(section) if address >= ROUTES and value == entry)


def flood(file, response_ns, length, count, lid, inputs):
    lines = run("print_flood", file, GUID, response_ns, length, count, lid, *inputs).splitlines()
    assert lines[0].startswith("delivered"), lines
    return {name: list(map(int, counts)) for name, *counts in map(str.split, lines)}


def on_memory(rtl, body):
    """What the driver of an export writes when these statements call it."""
    source = (HERE / "switch_memory.c").read_text() + f"static int run(struct weir_switch_config config) {{{body}}}\n"
    flags = ["-std=c99", "-Wall", "-Werror", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-I", rtl]
    tool("cc", *flags, rtl / "weir_switch_driver.c", "-x", "c", "-", "-o", rtl.parent / "program", input=source)
    return tool(rtl.parent / "program", env={"ASAN_OPTIONS": "detect_leaks=0"})


@pytest.mark.parametrize("case", CASES)
def test_it(case):
    run(case)


def test_a_file_of_tables_as_0_1_0_wrote_it_loads_whole():
    file = REPOSITORY / "tests/cli/stored/registers-1.txt"
    sections = file.read_text().split("\nswitch ")[1:]
    assert len(sections) == 5
    for section in sections:
        *table, last = writes(section)
        expected = [(entry >> 16) << (entry & 31) for _, entry in table]
        assert last == (LID_COUNT, len(table)) and any(expected)
        assert run("print_routes", file, section.split()[0], len(table)).split() == list(map(str, expected))


@pytest.mark.parametrize(("mbps", "ns", "quanta"), [(100_000, 250, 394), (25_000, 4000, 80)])
@pytest.mark.parametrize(("length", "count"), [(65, 2500), (4170, 60)])
def test_a_routed_switch_loses_nothing_of_an_incast_from_the_slowest_peers(tmp_path, mbps, ns, quanta, length, count):
    file = route(tmp_path, star([(mbps, ns)] * 4))
    response_ns = 2 * ns + 500 + quanta * 512_000 / mbps
    counts = flood(file, response_ns, length, count, lid_by(file, 0x10003), [0, 1, 2])
    assert counts["delivered"] == [0, 0, 0, 3 * count] and min(counts["tx_pause_ctrl_phy"][:3]) >= 2


def test_it_loses_frames_if_the_cables_are_longer_than_the_topology_says(tmp_path):
    file = route(tmp_path, star([(25_000, 250)] * 4))
    counts = flood(file, 2 * 8000, 4170, 60, lid_by(file, 0x10003), [0, 1, 2])
    assert 0 < sum(counts["rx_discards_phy"]) == 180 - counts["delivered"][3]
    documented = re.findall(r"`(\w+)` \| 32 \| counter", (REPOSITORY / "docs/switch.md").read_text())
    assert list(counts)[1:] == documented


def test_a_routed_leaf_spreads_flows_over_its_spines(tmp_path):
    cables = [(0, 4), (0, 5), (0, 2), (0, 3), (1, 6), (1, 7), (1, 2), (1, 3)]
    file = route(tmp_path, [(*cable, 100_000, 100) for cable in cables], switches=4)
    delivered = flood(file, 1000, 1000, 200, lid_by(file, 0x20000), [0, 1])["delivered"]
    assert sum(delivered[2:]) == 400 and min(delivered[2:]) > 150


def test_a_file_for_a_larger_core_is_refused(tmp_path):
    file = route(tmp_path, star([(100_000, 50_000)] * 4))
    assert "headroom of port 0 is" in run("print_routes", file, GUID, 1)
    file = route(tmp_path, star([(100_000, 250)] * 4), "--input-buffer=2MiB")
    assert "port 0 needs more storage" in run("print_routes", file, GUID, 1)


RATES = [1000, 1001, 10_000, 25_000, 40_000, 50_000, 56_000, 100_000]


@pytest.mark.parametrize(
    ("cables", "flags", "statements"),
    [
        ([(100_000, 250)] * 4, "", ""),
        ([(100_000, 250)] * 2, "--classes 1", ""),
        (
            [(10_000, 5)] * 2,
            "--lossless none --max-frame 1518",
            "config.lossless_priorities = 0, config.max_frame = 1518;",
        ),
        (
            [(mbps, 7001 - 1000 * port) for port, mbps in enumerate(RATES)],
            "--classes 3 --lossless 0,3,5 --max-frame 9018 --clock-mhz 250 --encc 7.3us --path-mtu 4096 --deflection",
            (
                "config.lossless_priorities = 0x29, config.max_frame = 9018, config.clock_hz = 250000000;"
                "config.with_encc = config.with_deflection = 1, config.round_trip_ns = 7300, config.path_mtu = 4096;"
            ),
        ),
        (
            [(100_000, 30_000)] * 3,
            "--lossless all --kmin 40KB --kmax 160KB --pmax 0.2 --encc 5us --deflection",
            (
                "config.lossless_priorities = 0xff, config.with_encc = config.with_deflection = 1;"
                "for (struct weir_switch_port *port = config.ports; port < config.ports + 3; port++)"
                "    port->ecn_kmin_bytes = 40000, port->ecn_kmax_bytes = 160000, port->ecn_pmax_ppm = 200000;"
            ),
        ),
    ],
    ids=["defaults", "one class", "lossy", "mixed", "long"],
)
def test_it_sets_up_a_core_of_the_stated_sizes_as_weir_route_does(tmp_path, cables, flags, statements):
    text = route(tmp_path, star(cables), *flags.split()).read_text()
    sizes = re.findall(r"# weir export --core switch (.*)", text)[0].split()
    rtl, expected = verilated.export("switch", tmp_path / "rtl", *sizes), dict(writes(text))
    load = f"const char *text = {json.dumps(text)}; return weir_switch_load(&core, &bus, text, {len(text)}, {GUID});"
    loaded = writes(on_memory(rtl, load))
    assert expected.items() <= dict(loaded).items()

    for port, (mbps, ns) in enumerate(cables):
        statements += f"config.ports[{port}].rate_mbps = {mbps}, config.ports[{port}].delay_ns = {ns};"
    table = {(address - ROUTES) // 4: entry for address, entry in expected.items() if address >= ROUTES}
    # The switch's own LID has no route, and ends its MAC address.
    own = max(lid for lid, entry in table.items() if not entry)
    rows = ", ".join(f"{{.lid = {lid}, .ports = {1 << (entry & 31)}}}" for lid, entry in table.items() if entry)
    statements += f"""\nconfig.mac[5] = {own}; const struct weir_switch_route routes[] = {{{rows}}};
        if (weir_switch_open(&core, &bus, &config, routes, {len(cables)})) return 1;
        return weir_switch_set_route(&core, {own}, 0);"""
    opened = writes(on_memory(rtl, statements))
    assert dict(opened) == dict(loaded)
    for done in (opened, loaded):
        assert done[0] == (LID_COUNT, 0) and done[-1] == (LID_COUNT, len(table))


def test_one_class_and_the_members_of_groups_have_their_limits(tmp_path):
    rtl = verilated.export("switch", tmp_path / "rtl", "--ports=10", "--classes=1")
    open_it = "return weir_switch_open(&core, &bus, &config, NULL, 0);"
    assert on_memory(rtl, f"config.lossless_priorities = 8; {open_it}").startswith("error: lossless_priorities is 0x8")
    # One LID may have ever new groups, since each frees the one before. A LID for each cannot.
    each = """weir_switch_open(&core, &bus, &config, NULL, 0);
        for (uint32_t ports = 1; ports < 1024; ports++) if (weir_switch_set_route(&core, LID, ports)) return 1;
        return 0;"""
    assert "error" not in on_memory(rtl, each.replace("LID", "7"))
    assert "error: the 1024 members of ECMP groups have no room" in on_memory(rtl, each.replace("LID", "ports"))


def test_the_manuals_example_runs(tmp_path):
    page = (REPOSITORY / "docs/driver.md").read_text().split("\n## The switch\n")[1]
    source, shown = (page.split(f"```{kind}\n")[1].split("```")[0] for kind in ["c", "text"])
    rtl, example = verilated.model("switch") / "rtl", tmp_path / "example.o"
    tool("cc", "-std=c99", *STRICT, "-I", rtl, "-c", "-x", "c", "-", "-o", example, input=source)
    assert tool(verilated.build("switch", "example_bus.cpp", example)) == shown
