"""Proves each property of the export, reaches its covers, and breaks it in a copy with a planted fault."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from design import Design, instances
from proofs import PROOFS
from prover import Prover, Unproved

ROOT = Path(__file__).parents[2]
EXPORT = ROOT / "verilog-out"
WEIR = os.environ.get("WEIR", ROOT / "target/debug/weir")
FIFO = re.compile(r"input +wire push,.*wire \S+ level\b", re.DOTALL)
SLOW_PROOFS = ("store_cells",)
SLOW_FAULTS = (*SLOW_PROOFS, "nic_axi_lite", "switch_axi_lite", "pacer_queues")


def names(slow):
    return [pytest.param(name, marks=pytest.mark.long) if name in slow else name for name in PROOFS]


def design_of(proof, folder):
    if not proof.options:
        return Design(EXPORT, proof.top, proof.blocks)
    subprocess.run([WEIR, "export", "--no-tb", *proof.options, "--out", folder / "export"], check=True)
    return Design(folder / "export", proof.top, proof.blocks)


@pytest.mark.parametrize("name", names(SLOW_PROOFS))
def test_it_holds_and_is_not_vacuous(name, tmp_path):
    proof = PROOFS[name]
    prover = Prover(tmp_path, design_of(proof, tmp_path).verilog(f"{name}.sv"))
    prover.prove(proof.k)
    missed = prover.missed("t:$cover", proof.depth)
    assert not missed, f"these covers are not reached in {proof.depth} cycles: {missed}"


@pytest.mark.parametrize("name", names(SLOW_FAULTS))
def test_it_fails_on_a_planted_fault(name, tmp_path):
    proof = PROOFS[name]
    design = design_of(proof, tmp_path)
    design.plant(proof.fault)
    prover = Prover(tmp_path, design.verilog(f"{name}.sv"))
    with pytest.raises(Unproved):
        prover.prove(proof.k)
    # That may be a lemma's failure, or one from a state that no run has.
    missed = prover.missed(f"c:{proof.fault.breaks}", proof.depth)
    assert not missed, f"the planted fault does not break {missed} in {proof.depth} cycles"


def test_each_fifo_has_a_proof():
    properties = "".join(Design(EXPORT, p.top, p.blocks).verilog(f"{n}.sv") for n, p in PROOFS.items() if not p.options)
    proved = tuple(re.findall(r"^no_overflow .*\\(\S+)\.level\b", properties, re.MULTILINE))
    for core in ("weir_nic", "weir_switch"):
        fifos = [path for path, file in instances(EXPORT, core) if FIFO.search(file.read_text())]
        assert fifos, f"{core} has no module with a `push` and a `level`"
        assert [path for path in fifos if not path.endswith(proved)] == [], "these have no `no_overflow`"


def test_the_manual_lists_each_proof_and_its_method():
    rows = re.findall(r"^\| `(\w+)` \|[^|]+\|[^|]+\| ([^|]+) \|", (ROOT / "docs/proofs.md").read_text(), re.MULTILINE)
    assert dict(rows) == {name: f"k = {proof.k}" if proof.k else "PDR" for name, proof in PROOFS.items()}
