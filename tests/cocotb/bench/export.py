"""What the bench reads of an export: a top's ports, and its C header."""

import os
import re
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[3] / "verilog-out"
# The program, for exports of other sizes.
WEIR = os.environ.get("WEIR", FOLDER.parent / "target/debug/weir")


def ports(top: str, direction: str) -> list[str]:
    verilog = (FOLDER / f"{top}.v").read_text()
    names = re.findall(rf"^\s*{direction}\s+(?:wire|reg)\s+(?:\[\d+:0\]\s+)?(\w+)", verilog, re.MULTILINE)
    assert names, f"{top}.v declares no {direction}"
    return names


def addresses(top: str, folder: Path = FOLDER) -> dict[str, int]:
    """The header's addresses, under the manual's names: WEIR_NIC_QP_LOAD is `qp_load`."""
    header = (folder / f"{top}.h").read_text()
    constants = re.findall(rf"^#define {top.upper()}_(\w+) (0x[0-9a-f]+)u$", header, re.MULTILINE)
    return {name.lower(): int(value, 16) for name, value in constants}


def indexed_addresses(top: str, parameter: str, index: int) -> dict[str, int]:
    """What the header's macros of that parameter give for an index: WEIR_SWITCH_RESERVE(port) is `reserve`."""
    header = (FOLDER / f"{top}.h").read_text()
    macro = rf"^#define {top.upper()}_(\w+)\({parameter}\) \((\w+)u \+ (\w+)u \* \({parameter}\)\)$"
    found = re.findall(macro, header, re.MULTILINE)
    return {name.lower(): int(base, 16) + int(stride, 16) * index for name, base, stride in found}
