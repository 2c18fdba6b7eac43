"""The plug-ins in integrations/, on a fresh export of the in-line core."""

import shutil
import subprocess
from pathlib import Path

import pytest

from bench import export
from bench.icarus import planted, simulate

ROOT = export.FOLDER.parent
TOPS = {"opennic": "opennic_box", "corundum": "mqnic_app_block"}
# OpenNIC's box is SystemVerilog.
STANDARDS = {"opennic": "2012", "corundum": "2005"}

FAULTS = {
    "a reset that does not wait for the clock": (
        "opennic",
        ("weir_opennic_reset.v", "else if (seen) request", "else request"),
        "a_reset_waits",
        "mod_rst_done",
    ),
    "a completion that a stall loses": (
        "corundum",
        ("weir_corundum_tx.v", "(completion_valid || mac_completes)", "mac_completes"),
        "each_descriptor",
        "descriptors are not completed once",
    ),
    "a timestamp from between two beats": (
        "corundum",
        ("weir_corundum_rx.v", "if (mac_valid && mac_ready) latest", "latest"),
        "received_frames_keep",
        "tuser changed inside a frame",
    ),
}


@pytest.fixture(scope="module")
def integrations(tmp_path_factory):
    """A copy of the plug-ins, with the export where the manual puts it."""
    root = tmp_path_factory.mktemp("weir")
    for folder in ("integrations", "constraints"):
        shutil.copytree(ROOT / folder, root / folder, ignore=shutil.ignore_patterns("core"))
    options = "--core=inline --qps=64 --buffer=64KiB --algorithms=dcqcn --register-clock --no-tb --no-commit-ports"
    subprocess.run([export.WEIR, "export", *options.split(), "--out", root / "integrations/core"], check=True)
    return root / "integrations"


def ask_for_sources(shell, integrations):
    """Runs the file that tells a shell's build what to read."""
    if shell == "opennic":
        command = ["tclsh"]
        script = """
            proc read_verilog {files} { puts [join $files \\n] }
            proc read_xdc {option module files} { close [open [lindex $files 0]] }
            if {[catch {source build_box_322mhz.tcl} cause]} { puts stderr $cause; exit 1 }
        """
    else:
        command = ["make", "--silent", "--file=-"]
        script = "include sources.mk\nall: ; printf '%s\\n' $(SYN_FILES)\n"
    return subprocess.run(command, input=script, cwd=integrations / shell, capture_output=True, text=True, check=False)


def sources(shell, integrations):
    run = ask_for_sources(shell, integrations)
    assert run.returncode == 0, run.stderr
    return [Path(line) for line in run.stdout.splitlines()]


@pytest.fixture
def run_bench(integrations, tmp_path, monkeypatch):
    monkeypatch.setenv("WEIR_EXPORT", str(integrations / "core"))

    def run(shell, fault=None, only=None):
        verilog = tmp_path / "sources"
        verilog.mkdir()
        for file in sources(shell, integrations):
            shutil.copy(file, verilog)
        if shell == "opennic":
            shutil.copy(Path(__file__).parent / "bench/opennic_box.v", verilog)
            # Icarus runs in `tmp_path`, and looks there for included files.
            shutil.copytree(integrations / "opennic/box_322mhz", tmp_path, dirs_exist_ok=True)
        if fault:
            verilog = planted(verilog, tmp_path, *fault)
        simulate(TOPS[shell], f"shell_tests,{shell}_tests", tmp_path, verilog, only, STANDARDS[shell])

    return run


def lint(shell, integrations, *parameters):
    top = "weir_opennic" if shell == "opennic" else TOPS[shell]
    options = ["--lint-only", "-Wall", "--default-language", "1364-2005", "--top-module", top, *parameters]
    return subprocess.run(
        ["verilator", *options, *sources(shell, integrations)], capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize("shell", TOPS)
def test_the_plug_in_follows_its_manual(shell, run_bench):
    run_bench(shell)


@pytest.mark.parametrize("name", FAULTS)
def test_a_planted_fault_is_found(name, run_bench, capfd):
    shell, fault, failing_test, complaint = FAULTS[name]
    with pytest.raises(SystemExit):
        run_bench(shell, fault, failing_test)
    log = capfd.readouterr().out
    assert "TESTS=1 PASS=0 FAIL=1" in log
    assert "AssertionError" in log
    assert complaint in log


@pytest.mark.parametrize(("shell", "ports"), [("opennic", "-GPORTS=1"), ("corundum", "-GPORT_COUNT=2")])
def test_verilator_has_no_warning(shell, ports, integrations):
    run = lint(shell, integrations, ports)
    assert (run.returncode, run.stderr) == (0, "")


def test_a_narrow_corundum_is_refused_by_name(integrations):
    run = lint("corundum", integrations, "-GAXIS_SYNC_DATA_WIDTH=64")
    assert run.returncode != 0
    assert "weir_needs_AXIS_SYNC_DATA_WIDTH_512" in run.stderr


@pytest.mark.parametrize("shell", TOPS)
def test_a_missing_export_is_named(shell, tmp_path):
    shutil.copytree(ROOT / "integrations" / shell, tmp_path / shell)
    run = ask_for_sources(shell, tmp_path)
    assert run.returncode != 0
    assert "run `weir export --core inline" in run.stderr
