//! Packets to RoCEv2 frames and back.

use weir_model::frame::{self, Aeth, Bth, Ecn, Frame, Lid, Mac, Opcode, Path, Pfc, Reth, Roce};

use crate::packet::Pause;
use crate::{Kind, Packet, Plan, QPN_BASE};

/// Why bytes are no packet of this fabric.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum WireError {
    /// They are no frame at all.
    #[error(transparent)]
    Frame(#[from] frame::Error),
    /// No flow runs between the frame's addresses, in its direction, with its QP number.
    #[error("the frame belongs to no connection of this fabric")]
    UnknownConnection,
    /// The fabric has no such packet.
    #[error("the fabric does not carry {0}")]
    Unsupported(&'static str),
}

impl Plan {
    /// The packet's headers. It must be of this plan, whose framing must be RoCE.
    pub fn frame(&self, packet: &Packet) -> Frame {
        if packet.kind == Kind::Pfc {
            let Pause { named, paused, quanta } = packet.pause();
            let quanta = std::array::from_fn(|priority| if paused >> priority & 1 != 0 { quanta } else { 0 });
            return Frame::Pfc(Pfc { source: packet.source.mac(), enable: named, quanta });
        }
        let is_data = packet.kind == Kind::Data;
        let dest_qp = QPN_BASE + self.connections[packet.flow as usize].qps[usize::from(is_data)];
        let path =
            Path { source_port: packet.source_port, ..Path::between(packet.source, packet.dest, packet.priority << 3) };
        let mut roce = Roce::new(path, Bth { opcode: packet.opcode, dest_qp, ack_request: is_data, psn: packet.psn });
        match packet.kind {
            Kind::Data => roce.reth = Reth { length: packet.detail, ..Reth::default() },
            Kind::Ack => roce.aeth = Aeth { syndrome: Aeth::ACK, messages: packet.detail },
            Kind::Nak => roce.aeth = Aeth { syndrome: Aeth::SEQUENCE_ERROR, messages: packet.detail },
            Kind::Cnp | Kind::Pfc => {}
        }
        let ecn = if packet.is_marked() { Ecn::Congested } else { Ecn::Capable0 };
        Frame::Roce(Roce { ecn, payload_len: packet.payload, ..roce })
    }

    /// Writes the packet's frame at the start of `buffer`, and returns its length.
    ///
    /// # Panics
    /// If `buffer` is shorter than [`Packet::frame_len`].
    pub fn emit(&self, packet: &Packet, buffer: &mut [u8]) -> usize {
        self.frame(packet).emit(buffer)
    }

    /// The packet that a frame is. Checksums are not looked at.
    pub fn parse(&self, frame: &[u8]) -> Result<Packet, WireError> {
        match Frame::parse(frame)? {
            Frame::Roce(roce) => self.roce_packet(&roce),
            Frame::Pfc(pfc) => pfc_packet(&pfc),
            _ => Err(WireError::Unsupported("this protocol")),
        }
    }

    fn roce_packet(&self, roce: &Roce) -> Result<Packet, WireError> {
        let Roce { path, bth, .. } = roce;
        let (kind, detail) = match bth.opcode {
            Opcode::WRITE_FIRST | Opcode::WRITE_MIDDLE | Opcode::WRITE_LAST | Opcode::WRITE_ONLY => {
                (Kind::Data, roce.reth.length)
            }
            Opcode::ACKNOWLEDGE => (if roce.aeth.is_ack() { Kind::Ack } else { Kind::Nak }, roce.aeth.messages),
            Opcode::CNP => (Kind::Cnp, 0),
            _ => return Err(WireError::Unsupported("this opcode")),
        };
        if u32::from(roce.payload_len) > self.setup().mtu || path.vlan.is_some() {
            return Err(WireError::Unsupported("VLAN tags or payloads beyond its MTU"));
        }
        let host = self.topology().node_of(Lid::of(path.dest_ip));
        let flow = host.and_then(|host| self.qp_flows[host.index()].get(bth.dest_qp.wrapping_sub(QPN_BASE) as usize));
        let packet = flow.map(|&flow| self.packet(flow, kind, bth.opcode, roce.payload_len));
        let packet = packet.filter(|packet| (packet.source.ip(), packet.dest.ip()) == (path.source_ip, path.dest_ip));
        let packet = packet.ok_or(WireError::UnknownConnection)?;
        let packet =
            Packet { psn: bth.psn, detail, priority: path.priority(), source_port: path.source_port, ..packet };
        Ok(if roce.ecn == Ecn::Congested { packet.marked() } else { packet })
    }
}

fn pfc_packet(pfc: &Pfc) -> Result<Packet, WireError> {
    let mut pause = Pause { named: pfc.enable, paused: 0, quanta: 0 };
    for (priority, quanta) in pfc.pauses().filter(|(_, quanta)| *quanta > 0) {
        if pause.paused != 0 && quanta != pause.quanta {
            return Err(WireError::Unsupported("pauses of different lengths in one frame"));
        }
        pause = Pause { paused: pause.paused | 1 << priority, quanta, ..pause };
    }
    let Mac([.., high, low]) = pfc.source;
    Ok(Packet::pfc(Lid(u16::from_be_bytes([high, low])), frame::len::MIN_FRAME as u16, pause))
}
