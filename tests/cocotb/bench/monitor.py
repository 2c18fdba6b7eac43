"""What must hold of a core's outputs in every cycle after reset."""

from typing import Any

from cocotb.triggers import RisingEdge

from . import export

Sample = dict[str, str]


def sample(signals: dict[str, Any]) -> Sample:
    return {port: str(signal.value) for port, signal in signals.items()}


def undefined(now: Sample) -> set[str]:
    return {port for port, bits in now.items() if bits.strip("01")}


def check_stream(stream: str, before: Sample, now: Sample) -> None:
    """`stream` is what its ports' names start with, such as `m_axis_tx_t` or `s_axil_r`."""
    if before[f"{stream}valid"] != "1":
        return
    if before[f"{stream}ready"] == "0":
        beat = [port for port in now if port.startswith(stream) and port != f"{stream}ready"]
        changed = [port for port in beat if now[port] != before[port]]
        assert not changed, f"{', '.join(changed)} changed during a stall"
    elif before.get(f"{stream}last") == "0":
        assert now[f"{stream}valid"] == "1", f"{stream}valid fell inside a frame"


async def watch(dut: Any, top: str) -> None:
    outputs = export.ports(top, "output")
    readies = [port for port in export.ports(top, "input") if port.endswith("ready")]
    streams = [port.removesuffix("ready") for port in readies]
    signals = {port: dut[port] for port in outputs + readies}
    before = None
    while True:
        await RisingEdge(dut.clock)
        now = sample(signals)
        assert not undefined(now), f"X or Z on {', '.join(sorted(undefined(now)))}"
        if before:
            for stream in streams:
                check_stream(stream, before, now)
        before = now
