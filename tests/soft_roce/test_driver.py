"""The exported C drivers as C, and the NIC's against both Verilated cores."""

import html
import re
import tomllib

import pytest

import verilated
from tools import HERE, REPOSITORY, tool
from verilated import STRICT

CORES = ["nic", "inline"]
CASES = re.findall(r"^void (?!print)(\w+)\(\) {$", (HERE / "driver_checks.cpp").read_text(), re.MULTILINE)
NANOSECONDS = {"s": 1e9, "ms": 1e6, "us": 1e3, "ns": 1, "ps": 1e-3}


def run(core, *arguments):
    return tool(verilated.build(core, "driver_checks.cpp"), *arguments)


@pytest.mark.parametrize("core", [*CORES, "switch"])
def test_it_is_c_and_cpp_that_needs_no_library(core, tmp_path):
    source = verilated.export(core, tmp_path, "--prefix=left") / f"left_{core}_driver.c"
    tool("c++", "-std=c++11", *STRICT, "-fsyntax-only", "-x", "c++", source)
    tool("cc", "-std=c99", *STRICT, "-O2", "-ffreestanding", "-fno-stack-protector", "-c", source, "-o", tmp_path / "o")
    symbols = tool("nm", "--extern-only", "--format=just-symbols", tmp_path / "o").split()
    assert symbols and all(symbol.startswith(f"left_{core}_") for symbol in symbols)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("core", CORES)
def test_it(core, case):
    run(core, case)


def test_it_lists_the_manuals_counters():
    documented = re.findall(r"`(\w+)` \| 32 \| counter", (REPOSITORY / "docs/nic.md").read_text())
    assert run("nic", "print_counters").splitlines() == [f"{name} 0" for name in documented]
    assert "held_too_long 0" in run("inline", "print_counters")


@pytest.mark.parametrize("gbps", [10, 100])
def test_it_tunes_dart_and_dcqcn_as_the_fabric_does(gbps, tmp_path):
    tool(verilated.WEIR, "run", "incast", "--cc=dart", f"--set=topology.rate={gbps}Gbps", "--out", tmp_path)
    report = html.unescape((tmp_path / "report.html").read_text())
    dart, dcqcn = (
        tomllib.loads(re.search(rf"^\[{it}]\n((.+\n)+)", report, re.MULTILINE)[1]) for it in ["dart", "dcqcn"]
    )
    times = {key: time.split() for key, time in dart.items() if isinstance(time, str)}
    ns = {key: float(number) * NANOSECONDS[unit] for key, (number, unit) in times.items()}
    expected = {
        f"dart_{key}": round(time * (256 if key == "spacing_per_qp" else 16) / 1000) for key, time in ns.items()
    }
    expected["dart_full_bytes"] = int(dart["full"] * ns["probe"] * gbps / 8)
    expected |= {key: dcqcn[key] for key in ["rpg_ai_rate", "rpg_hai_rate"]}
    printed = run("inline", "print_registers", str(1000 * gbps), str(int(ns["round_trip"])), *expected)
    assert len(expected) == 12 and dict(zip(expected, map(int, printed.split()), strict=True)) == expected


def test_the_manuals_example_runs(tmp_path):
    page = (REPOSITORY / "docs/driver.md").read_text()
    source, shown = (page.split(f"```{kind}\n")[1].split("```")[0] for kind in ["c", "text"])
    rtl, example = verilated.model("inline") / "rtl", tmp_path / "example.o"
    tool("cc", "-std=c99", *STRICT, "-I", rtl, "-c", "-x", "c", "-", "-o", example, input=source)
    assert tool(verilated.build("inline", "example_bus.cpp", example)) == shown
