"""Proves a design's assertions with yosys-smtbmc. ABC suggests lemmas for that, and searches for runs."""

import re
import subprocess
from pathlib import Path

# CPU time, far more than any run needs. It ends a search that a change to the hardware has made endless.
SECONDS = 120
# PDR can take very long to find a fault that lies dozens of cycles deep, so this search comes first. Its limits on
# cycles and conflicts keep it short where there is no fault.
BOUNDED_SEARCH = "bmc3 -F 60 -C 2000"

# An assumption whose label starts with `guide_` only narrows the search for a cover or a fault. No proof has it.
READ = """
read_verilog -formal design.sv
hierarchy -check -top top
proc -norom -noopt
flatten
delete -output
opt_clean -purge
check -assert
select -assert-min 1 t:$assert
select -assert-min 1 t:$cover
write_rtlil guided.il
chformal -assume -remove c:guide_*
write_rtlil design.il
"""
# Each assertion and cover becomes an output of its name, which is high in the cycles that a search looks for.
AS_GOALS = r"""
module \$assert (input A, EN); (* goal, keep *) wire goal = EN && !A; endmodule
module \$cover (input A, EN); (* goal, keep *) wire goal = EN && A; endmodule
"""
TO_GATES = """
read_rtlil {design}
chformal -assert -cover -remove c:* {goals} %d
techmap -map goals.v
expose a:goal
opt_clean -purge
# A pass over the gates is slow, and ABC drops those that are unused.
aigmap; simplemap; techmap t:$_* %n; techmap t:$_* %n; setundef -anyseq; aigmap
write_aiger -zinit -map goals.map goals.aig
"""
TO_SMT = "chformal -cover -remove; opt_clean -purge; write_smt2 proof.smt2"
SMTBMC = ("yosys-smtbmc", "-s", "z3", "--unroll", "--logic", "QF_BV", "--noprogress", "--dump-vcd", "trace.vcd")
LEMMA = r"""
  wire $lemma{number}
  cell $ne $differs{number}
    parameter \A_SIGNED 0
    parameter \B_SIGNED 0
    parameter \A_WIDTH {width}
    parameter \B_WIDTH {width}
    parameter \Y_WIDTH 1
    connect \A {{ {bits} }}
    connect \B {width}'{values}
    connect \Y $lemma{number}
  end
  cell $assert \suggested_lemma_{number}
    connect \A $lemma{number}
    connect \EN 1'1
  end
"""


class Unproved(Exception):
    """An assertion fails, or its proof does not close."""


class ToolError(Exception):
    """A tool refused its input, or gave no verdict."""


class Prover:
    """Works in a folder, where it leaves its files and traces."""

    def __init__(self, folder: Path, verilog: str) -> None:
        self.folder = folder
        (folder / "design.sv").write_text(verilog)
        (folder / "goals.v").write_text(AS_GOALS)
        self.yosys(READ)

    def prove(self, k: int | None) -> None:
        """By induction over k cycles, or with None over one cycle and ABC's lemmas."""
        if not k:
            self.refute(BOUNDED_SEARCH)
        lemmas = "" if k else self.suggest_lemmas()
        design = (self.folder / "design.il").read_text()
        (self.folder / "proof.il").write_text(design.replace("\nend\n", f"{lemmas}\nend\n"))
        self.yosys(f"read_rtlil proof.il; {TO_SMT}")
        k = k or 1
        if failed := self.smtbmc("-i", "-t", f"{k}:{k}"):
            raise Unproved(
                f"{failed} may fail after {k} sound cycles, as in {self.folder}/trace.vcd. If no reset leads to that "
                "trace's first state, as when a pipeline has grown, raise k in proofs.py or mend a lemma."
            )
        if failed := self.smtbmc("-t", f"{k}"):
            raise Unproved(f"{failed} fails within {k} cycles of a reset, as in {self.folder}/trace.vcd")

    def refute(self, search: str) -> str:
        """Has ABC search for a run that breaks an assertion, and returns its log if it finds none."""
        log = self.abc("design.il", "t:$assert", search)
        if broken := self.found(log):
            [(name, cycle)] = broken.items()
            self.yosys(f"read_rtlil design.il; {TO_SMT}")
            raise Unproved(
                f"{name} fails in cycle {cycle} of a run. To see it, in {self.folder}: "
                f"{' '.join(SMTBMC)} -t {cycle}:{cycle + 1} proof.smt2"
            )
        return log

    def suggest_lemmas(self) -> str:
        """An invariant from ABC's PDR, as assertions on the design's registers. Each rules out some states."""
        log = self.refute("pdr -d -I invariant.pla")
        if "Property proved" not in log:
            raise ToolError(f"ABC found no invariant in {self.folder}: {log[-200:]}")
        if unset := {name for *_, name in self.mapped("init")}:
            raise ToolError(f"ABC's lemmas need an initial value for {unset}")
        # Each latch is a bit of a register, or the inverse of that. ABC adds one, high once an assumption is broken.
        latches = {int(number): (f"\\{name} [{bit}]", kind) for kind, number, bit, name in self.mapped(r"\w*latch")}
        left = [latches[int(number)] for number in re.findall(r"\(lo(\d+)=", log)] + [None]
        invariant = (self.folder / "invariant.pla").read_text()
        columns = [left[int(number)] for number in re.findall(r"\blo(\d+)", invariant)]
        lemmas = []
        for number, cube in enumerate(re.findall(r"^([-01]+) 1$", invariant, re.MULTILINE)):
            state = {latch: value for latch, value in zip(columns, cube, strict=True) if value != "-"}
            if state.get(None) != "1":
                bits = {latch[0]: int(value) ^ (latch[1] == "invlatch") for latch, value in state.items() if latch}
                values = "".join(map(str, bits.values()))
                lemmas.append(LEMMA.format(number=number, width=len(bits), bits=" ".join(bits), values=values))
        return "".join(lemmas)

    def missed(self, goals: str, depth: int) -> set[str]:
        """Of the covers and assertions that Yosys selects by `goals`, those that no run of `depth` cycles hits."""
        log = self.abc("guided.il", goals, f"bmc3 -a -x -F {depth}")
        names = set(self.goal_names().values())
        if not names:
            raise ToolError(f"the properties have no {goals}")
        if "Time =" not in log:
            raise ToolError(f"ABC's search did not end in {self.folder}: {log[-200:]}")
        return names - set(self.found(log))

    def abc(self, design: str, goals: str, commands: str) -> str:
        self.yosys(TO_GATES.format(design=design, goals=goals))
        # `fold` would drop unused latches too, but without `print_io` to say which are left.
        return self.run("yosys-abc", "-c", f"read goals.aig; scleanup -c -e; print_io; fold; strash; {commands}")

    def found(self, log: str) -> dict[str, int]:
        """The goals that ABC has hit, each with its cycle."""
        hits = re.findall(r"Output +(\d+) .*was asserted in frame +(\d+)", log)
        return {self.goal_names()[output]: int(cycle) for output, cycle in hits}

    def goal_names(self) -> dict[str, str]:
        return {number: name.removesuffix(".goal") for _, number, _, name in self.mapped("output")}

    def mapped(self, kind: str) -> list[tuple[str, str, str, str]]:
        """The kind, the number, the bit and the signal of the gates' outputs or latches."""
        return re.findall(rf"^({kind}) (\d+) (\d+) (\S+)$", (self.folder / "goals.map").read_text(), re.MULTILINE)

    def smtbmc(self, *case: str) -> str:
        """The assertions that fail, if any."""
        log = self.run(*SMTBMC, *case, "proof.smt2")
        failed = re.findall(r"Assert failed in top: (.+)", log)
        if not failed and "Status: PASSED" not in log:
            raise ToolError(f"yosys-smtbmc gave no verdict in {self.folder}:\n{log}")
        return ", ".join(failed)

    def yosys(self, script: str) -> None:
        (self.folder / "script.ys").write_text(script)
        if complaints := self.run("yosys", "-q", "script.ys"):
            raise ToolError(f"Yosys, in {self.folder}:\n{complaints}")

    def run(self, *command: str) -> str:
        limited = ["prlimit", f"--cpu={SECONDS}", *command]
        done = subprocess.run(limited, cwd=self.folder, capture_output=True, text=True, check=False)
        ending = f"{command[0]} ended with status {done.returncode}" if done.returncode else ""
        return done.stdout + done.stderr + ending
