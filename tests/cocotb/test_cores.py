"""Runs the bench on Icarus: on the export, and on copies of it with a planted fault."""

from typing import NamedTuple

import pytest

from bench import export
from bench.icarus import planted, simulate

CORES = ["nic", "switch"]


class Fault(NamedTuple):
    core: str
    file: str
    sound: str
    faulty: str
    failing_test: str
    complaint: str


FAULTS = {
    "a wrong tap in the ICRC": Fault(
        "nic",
        "weir_parities_32_crc.v",
        "TAPS_14 = 32'h46462b53",
        "TAPS_14 = 32'hb9b9d4ac",
        "a_mark_draws_one_cnp",
        "frames.cnp",
    ),
    "a mark that leaves the checksum": Fault(
        "switch",
        "weir_switch_rewriter.v",
        "patch_checksum, 192'd0}",
        "208'd0}",
        "a_long_queue_marks_ect_frames",
        "== marked",
    ),
    "an output that nothing drives": Fault(
        "switch",
        "weir_switch.v",
        "assign commit_0_rx_class = ports_0_commit_rx_class;",
        "",
        "frames_without_a_route_are_counted",
        "X or Z on commit_0_rx_class",
    ),
}


@pytest.mark.parametrize("core", CORES)
def test_the_core_follows_its_manual(core, tmp_path):
    simulate(f"weir_{core}", f"{core}_tests", tmp_path)


@pytest.mark.parametrize("core", CORES)
def test_systemverilog_leaves_no_output_undefined(core, tmp_path):
    simulate(f"weir_{core}", "systemverilog_tests", tmp_path, standard="2012")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_planted_fault_is_found(fault, tmp_path, capfd):
    core, file, sound, faulty, failing_test, complaint = FAULTS[fault]
    copy = planted(export.FOLDER, tmp_path, file, sound, faulty)
    with pytest.raises(SystemExit):
        simulate(f"weir_{core}", f"{core}_tests", tmp_path, copy, only=failing_test)
    log = capfd.readouterr().out
    assert "TESTS=1 PASS=0 FAIL=1" in log
    assert "AssertionError" in log
    assert complaint in log
