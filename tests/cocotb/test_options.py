"""What the committed export lacks: these tests run `weir export`, from target/debug or where WEIR says."""

import subprocess
import sys

import pytest

from bench import export
from bench.icarus import planted, simulate

FUSESOC = [sys.executable, "-m", "fusesoc.main"]
CORES = ["nic", "switch"]

CROSSING_FAULTS = {
    "a_reset_of_the_bus_alone": ("weir_bus_side.v", "(!flag && !heard_level)", "(1'b1)"),
    "a_reset_of_the_core_alone": ("weir_core_side.v", "if (reset) sent_response <= 2'd2;", "if (reset) ;"),
}


@pytest.fixture(scope="module")
def verilog(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    subprocess.run([export.WEIR, "export", "--register-clock", "--qps=64", "--out", folder], check=True)
    return folder


def test_the_crossing_holds_at_every_ratio(verilog, tmp_path):
    simulate("weir_axil_crossing", "crossing_tests", tmp_path, verilog)


@pytest.mark.parametrize("failing_test", CROSSING_FAULTS)
def test_a_fault_in_the_crossing_is_found(failing_test, verilog, tmp_path, capfd):
    copy = planted(verilog, tmp_path, *CROSSING_FAULTS[failing_test])
    with pytest.raises(SystemExit):
        simulate("weir_axil_crossing", "crossing_tests", tmp_path, copy, only=failing_test)
    assert "AssertionError" in capfd.readouterr().out


@pytest.mark.parametrize("core", CORES)
def test_the_registers_have_a_clock_of_their_own(core, verilog, tmp_path):
    simulate(f"weir_{core}_cdc", "register_clock_tests", tmp_path, verilog)


@pytest.mark.parametrize("core", CORES)
@pytest.mark.parametrize(("target", "printed"), [("lint", "--top-module weir_{}_cdc"), ("sim", "PASS: weir_{}, ")])
def test_fusesoc_runs_each_target(core, target, printed, verilog, tmp_path):
    command = [*FUSESOC, "--cores-root", verilog, "run", f"--target={target}_{core}", "weir"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
    assert printed.format(core) in run.stdout + "".join(file.read_text() for file in tmp_path.rglob("*.vc"))
