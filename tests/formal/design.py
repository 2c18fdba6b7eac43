"""Joins blocks of the exported Verilog with a file of properties. It does what `bind` would, which Yosys lacks."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

PROPERTIES = Path(__file__).parent / "properties"

COMMENT = re.compile(r"^ *//.*\n", re.MULTILINE)
INSTANCE = re.compile(r"^    (weir_\w+) (u_\w+) \(", re.MULTILINE)
OUTPUT = re.compile(r"output (?:wire|reg) +(?:\[\d+:0\] )?(\w+)")
REFERENCE = re.compile(r"\b((?:u_\w+\.)+)(\w+)")
INCLUDE = re.compile(r'^`include "(.+)"$', re.MULTILINE)
PATH_MACRO = re.compile(r"^`define (\w+) (u_[\w.]+)$", re.MULTILINE)
EACH_CLEARER = re.compile(r"`EACH_CLEARER\((\w+)\)")


class Stale(Exception):
    """A proof names something that the Verilog no longer has."""


class Fault(NamedTuple):
    """A change to the text of one instance, and the assertion that must then fail."""

    instance: str
    #: A regular expression that matches once.
    sound: str
    faulty: str
    breaks: str


class Design:
    """A module with the instances that `blocks` names, and those above them. All others are cut out."""

    def __init__(self, export: Path, top: str, blocks: list[str]) -> None:
        self.top = top
        self.instances = dict(instances(export, top))
        self.texts = {path: COMMENT.sub("", file.read_text()) for path, file in self.instances.items()}
        self.kept = {""}
        for pattern in blocks:
            found = [path for path in self.texts if fnmatchcase(path, pattern)]
            if not found:
                raise Stale(f"{top} has no instance {pattern}: change the proof's blocks in proofs.py")
            self.kept |= {above for path in found for above in self.texts if f"{path}.".startswith(f"{above}.")}

    def plant(self, fault: Fault) -> None:
        faulty, places = re.subn(fault.sound, fault.faulty, self.text(fault.instance))
        if places != 1:
            raise Stale(
                f"the planted fault's pattern `{fault.sound}` must match once in {self.instances[fault.instance]}, "
                f"and matches {places} times: change the fault in proofs.py"
            )
        self.texts[fault.instance] = faulty

    def text(self, path: str) -> str:
        if path not in self.texts:
            raise Stale(f"{self.top} has no instance {path}")
        return self.texts[path]

    def verilog(self, properties: str) -> str:
        """The design, whose module `top` ends with the properties."""
        text = EACH_CLEARER.sub(lambda found: self.of_each_clearer(found[1]), included(properties))
        reset, *copies = re.findall(r"\b(\w+_reset) <= reset;", self.text("")) or ["reset"]
        text += "".join(f"\nalways @* lemma_{copy}: assert ({copy} == `RESET);" for copy in copies)
        bound = self.resolve(f"`define RESET {reset}\n" + included("prelude.sv") + text)
        return included("checkers.sv") + self.module("").replace("endmodule", f"{bound}\nendmodule", 1)

    def of_each_clearer(self, output: str) -> str:
        """That output of each clearer whose block is kept."""
        clearers = [path for path, file in self.instances.items() if file.stem.startswith("weir_clearer")]
        present = [path for path in clearers if path.rpartition(".")[0] in self.kept]
        return ", ".join(f"{path}.{output}" for path in present)

    def module(self, path: str) -> str:
        """The instance as a module of its own, followed by those below it."""
        text = re.sub(r"^module \w+", f"module {module_name(path)}", self.texts[path], flags=re.MULTILINE)
        if path not in self.kept:
            return cut_out(text)
        below = [self.module(join(path, name)) for _, name in INSTANCE.findall(text)]
        text = INSTANCE.sub(lambda found: f"    {module_name(join(path, found[2]))} {found[2]} (", text)
        return text + "".join(below)

    def resolve(self, properties: str) -> str:
        """Turns each `u_block.name` into a constant, or a wire that Yosys joins to that signal as it flattens."""
        probes = {}

        def probe(found: re.Match[str]) -> str:
            path, name = found[1][:-1], found[2]
            text = self.text(path)
            if constant := re.search(rf"localparam \S+ {name} = (\S+);", text):
                return constant[1]
            signal = re.search(rf"(?:wire|reg) +(\[\d+:0\] )?{name}\b", text)
            if not signal:
                raise Stale(f"the properties name {found[0]}, but {self.instances[path]} has no signal {name}")
            # Flattening would drop a register's initial value.
            value = re.search(rf"initial {name} = ([^;]+);", text)
            initial = f", init = {value[1]}" if value else ""
            probes[found[0]] = f"(* hierconn{initial} *) wire {signal[1] or ''}\\{found[0]} ;\n"
            return f"\\{found[0]} "

        for macro, path in PATH_MACRO.findall(properties):
            properties = re.sub(rf"`{macro}\b", path, PATH_MACRO.sub("", properties))
        body = REFERENCE.sub(probe, properties)
        return "".join(probes.values()) + body


def instances(export: Path, module: str, path: str = "") -> Iterator[tuple[str, Path]]:
    """The path and the file of the module and of each instance below it."""
    file = export / f"{module}.v"
    if not file.exists():
        raise Stale(f"there is no {file}")
    yield path, file
    for child, name in INSTANCE.findall(file.read_text()):
        yield from instances(export, child, join(path, name))


def cut_out(text: str) -> str:
    """The module's ports alone. Each output may take any value in any cycle."""
    header = text[: text.index(");") + 3].replace("output reg ", "output wire")
    free = "".join(f"assign {name} = $anyseq;\n" for name in OUTPUT.findall(header))
    return f"{header}{free}endmodule\n"


def included(file: str) -> str:
    return INCLUDE.sub(lambda found: included(found[1]), (PROPERTIES / file).read_text())


def join(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def module_name(path: str) -> str:
    return join("top", path).rstrip(".").replace(".", "__")
