"""What the link reads and changes in a RoCEv2 frame without a tag."""

from dataclasses import dataclass

IP = 14
ECT_0, CE = 2, 3


def with_traffic_class(frame: bytes, traffic_class: int) -> bytes:
    data = bytearray(frame)
    if data[IP] >> 4 == 6:
        data[IP : IP + 2] = 0x60 | traffic_class >> 4, (traffic_class & 15) << 4 | data[IP + 1] & 15
    else:
        data[IP + 1], data[IP + 10 : IP + 12] = traffic_class, bytes(2)
        total = int.from_bytes(data[IP : IP + 20]) % 0xFFFF
        data[IP + 10 : IP + 12] = (-total % 0xFFFF).to_bytes(2)
    return bytes(data)


@dataclass(frozen=True)
class Packet:
    frame: bytes
    source: bytes
    destination: bytes
    opcode: int
    qpn: int
    asks_for_ack: bool
    psn: int

    @staticmethod
    def of(frame: bytes) -> "Packet | None":
        ip = frame[IP:]
        if frame[12:14] == b"\x08\x00" and ip[9] == 17:
            source, destination, udp = ip[12:16], ip[16:20], ip[20:]
        elif frame[12:14] == b"\x86\xdd" and ip[6] == 17:
            source, destination, udp = ip[8:24], ip[24:40], ip[40:]
        else:
            return None
        if int.from_bytes(udp[2:4]) != 4791:
            return None
        bth = udp[8:20]
        return Packet(
            frame, source, destination, bth[0], int.from_bytes(bth[5:8]), bth[8] > 127, int.from_bytes(bth[9:])
        )

    @property
    def is_rc(self) -> bool:
        return self.opcode < 32

    @property
    def is_request(self) -> bool:
        return self.is_rc and not 13 <= self.opcode <= 18

    @property
    def is_datagram(self) -> bool:
        return self.opcode >> 5 == 3

    @property
    def wire_bits(self) -> int:
        return 8 * (len(self.frame) + 24)
