"""Exports a small core, and builds it with Verilator and its driver. WEIR says where `weir` is."""

import os
import shutil
from functools import cache
from pathlib import Path

from tools import CACHE, HERE, REPOSITORY, is_current, tool

WEIR = os.environ.get("WEIR", REPOSITORY / "target/debug/weir")
STRICT = ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror", "-pedantic"]


def export(core: str, folder: Path, *flags: str) -> Path:
    sizes = ["--qps=64", "--no-tb", "--no-commit-ports", "--single-file"]
    if core == "inline":
        sizes.append("--buffer=256KiB")
    tool(WEIR, "export", "--core", core, *sizes, *flags, "--out", folder)
    return folder


@cache
def model(core: str) -> Path:
    """The folder with its export, in `rtl`, and with its Verilated model, in `obj`."""
    folder = CACHE / core
    rtl, objects = folder / "rtl", folder / "obj"
    shutil.rmtree(rtl, ignore_errors=True)
    verilog = export(core, rtl, *(["--input-buffer=512KiB"] if core == "switch" else [])) / "weir.v"
    # The NIC carries no frames, and need not be quick.
    level = "-O0" if core == "nic" else "-O1"
    with is_current(objects, verilog.read_text(), tool("verilator", "--version"), level) as current:
        if not current:
            shutil.rmtree(objects, ignore_errors=True)
            tool("verilator", "--cc", "-O3", verilog, "--prefix", "Vcore", "--Mdir", objects, "-CFLAGS", "-fPIC")
            options = ["VM_PARALLEL_BUILDS=0", f"OPT_FAST={level}", "OPT_GLOBAL=-O1"]
            targets = ["Vcore__ALL.a", "verilated.o", "verilated_threads.o"]
            tool("make", "-j2", "-f", "Vcore.mk", *options, *targets, cwd=objects)
    return folder


@cache
def build(core: str, source: str, *flags: str | Path) -> Path:
    """Links a source of this folder to that model and the driver. In it, `weir_core` stands for the top."""
    folder, top = model(core), f"weir_{core}"
    for name in ["core.h", "frames.h", "ports.h", source]:
        (folder / name).write_text(
            (HERE / name).read_text().replace("weir_core", top).replace("WEIR_CORE", top.upper())
        )
    tool("cc", "-std=c99", *STRICT, "-O1", "-fPIC", "-c", f"rtl/{top}_driver.c", "-o", "driver.o", cwd=folder)
    runtime = Path(tool("verilator", "--getenv", "VERILATOR_ROOT").strip()) / "include"
    includes = ["-Irtl", "-isystem", "obj", "-isystem", str(runtime), "-isystem", f"{runtime}/vltstd"]
    objects = ["driver.o", "obj/Vcore__ALL.a", "obj/verilated.o", "obj/verilated_threads.o"]
    built = folder / Path(source).stem
    tool("c++", "-Wall", "-Werror", "-fPIC", "-pthread", *includes, *flags, source, *objects, "-o", built, cwd=folder)
    return built
