"""Registers by name, over AXI4-Lite."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from cocotbext.axi import AxiLiteMaster, AxiResp


class Registers:
    def __init__(self, bus: AxiLiteMaster, addresses: dict[str, int]) -> None:
        self.bus = bus
        self.addresses = addresses

    async def read_at(self, address: int) -> int:
        reply = await self.bus.read(address, 4)
        assert reply.resp == AxiResp.OKAY, f"the read of {address:#x} got {reply.resp.name}"
        return int.from_bytes(reply.data, "little")

    async def write_at(self, address: int, value: int) -> None:
        reply = await self.bus.write(address, value.to_bytes(4, "little"))
        assert reply.resp == AxiResp.OKAY, f"the write of {address:#x} got {reply.resp.name}"

    async def read(self, name: str) -> int:
        return await self.read_at(self.addresses[name])

    async def write(self, **values: int) -> None:
        """Writes in the order of the arguments."""
        for name, value in values.items():
            await self.write_at(self.addresses[name], value)

    async def expect_refusal(self, **values: int) -> None:
        for name, value in values.items():
            reply = await self.bus.write(self.addresses[name], value.to_bytes(4, "little"))
            assert reply.resp == AxiResp.SLVERR, f"{name} = {value} got {reply.resp.name}"

    async def expect(self, **values: int) -> None:
        found = {name: await self.read(name) for name in values}
        assert found == values, f"read {found}, not {values}"

    @asynccontextmanager
    async def counting(self, **rises: int) -> AsyncIterator[None]:
        """Expects each counter to rise by so much within the block."""
        before = {name: await self.read(name) for name in rises}
        yield
        await self.expect(**{name: before[name] + rise for name, rise in rises.items()})
