//! Packets to RoCEv2 frames and back.

use weir_model::frame::{self, Aeth, Bth, CONTROL_PRIORITY, Ecn, Frame, Lid, Mac, Opcode, Path, Pfc, Reth, Roce};
use weir_setup::Addresses;

use crate::packet::{End, Pause, TOKEN};
use crate::{Framing, Kind, Packet, Plan, QPN_BASE};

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
    /// The packet's headers, less any that its algorithm puts in. It must be of this plan, whose framing must be RoCE.
    pub fn frame(&self, packet: &Packet) -> Frame {
        if packet.kind == Kind::Pfc {
            let Pause { named, paused, quanta } = packet.pause();
            let quanta = std::array::from_fn(|priority| if paused >> priority & 1 != 0 { quanta } else { 0 });
            return Frame::Pfc(Pfc { source: Lid(packet.to.0 as u16).mac(), enable: named, quanta });
        }

        let Addresses { source, dest, source_port, .. } = self.addresses(packet.to, packet.kind);
        if packet.kind == Kind::Notice {
            let (forth, peer_qp) = (Path::between(dest, source, 0), self.qpn(packet.to.peer()));
            return Frame::Roce(Roce::notice(forth, peer_qp, CONTROL_PRIORITY, packet.notice()));
        }
        let path = Path { source_port, ..Path::between(source, dest, packet.priority() << 3) };
        if packet.kind == Kind::Count {
            return Frame::Roce(Roce::count(path, self.qpn(packet.to.peer()), packet.count()));
        }
        let mut roce = Roce::new(path, self.bth(packet));
        if packet.opcode.has_reth() {
            roce.reth = Reth { length: packet.detail, ..Reth::default() };
        } else if packet.opcode.has_aeth() {
            let syndrome = if packet.kind == Kind::Nak { Aeth::SEQUENCE_ERROR } else { Aeth::ACK };
            roce.aeth = Aeth { syndrome, messages: packet.detail };
        }
        let ecn = if packet.is_marked() { Ecn::Congested } else { Ecn::Capable0 };
        Frame::Roce(Roce { ecn, payload_len: packet.payload, ..roce })
    }

    /// The transport header of anything but a notice, a count or a PFC frame.
    pub(crate) fn bth(&self, packet: &Packet) -> Bth {
        let ack_request = packet.kind == Kind::Data && !packet.opcode.is_read_response();
        Bth {
            opcode: packet.opcode,
            dest_qp: self.qpn(packet.to),
            ack_request,
            psn: packet.psn,
            tokens: packet.tokens(),
        }
    }

    /// Where a packet is going. It must be of this plan, and no PFC frame.
    pub fn destination(&self, packet: &Packet) -> Lid {
        self.addresses(packet.to, packet.kind).dest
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
        let kind = match bth.opcode {
            // SEND, WRITE and READ, without immediate data.
            Opcode(0x00..=0x02 | 0x04 | 0x06..=0x08 | 0x0a | 0x0c..=0x10) => Kind::Data,
            Opcode::ACKNOWLEDGE if roce.aeth.is_ack() => Kind::Ack,
            Opcode::ACKNOWLEDGE => Kind::Nak,
            Opcode::CNP => Kind::Cnp,
            Opcode::NOTICE => Kind::Notice,
            Opcode::COUNT => Kind::Count,
            _ => return Err(WireError::Unsupported("this opcode")),
        };
        if u32::from(roce.payload_len) > self.setup().mtu || path.vlan.is_some() {
            return Err(WireError::Unsupported("VLAN tags or payloads beyond its MTU"));
        }
        let end = |ip, qpn: u32| {
            let host = self.topology().node_of(Lid::of(ip))?;
            self.ends[host.index()].get(qpn.wrapping_sub(QPN_BASE) as usize).copied()
        };
        let names_peer = matches!(kind, Kind::Notice | Kind::Count);
        let to = if names_peer {
            end(path.source_ip, bth.psn.value()).map(End::peer)
        } else {
            end(path.dest_ip, bth.dest_qp)
        };
        let side = usize::from(kind == Kind::Data && !bth.opcode.is_read_response());
        let fits = |to: &End| {
            let Addresses { source, dest, .. } = self.addresses(*to, kind);
            [source.ip(), dest.ip()] == [path.source_ip, path.dest_ip]
                && (kind == Kind::Cnp || names_peer || to.side() == side)
        };
        let to = to.filter(fits).ok_or(WireError::UnknownConnection)?;
        match kind {
            Kind::Notice => return Ok(Packet::of_notice(to, roce.notice)),
            Kind::Count => return Ok(Packet::of_count(to, roce.count)),
            _ => {}
        }
        let mut packet = Packet::new(kind, to, bth.opcode, Framing::Roce.frame_len(bth.opcode, roce.payload_len, 0));
        (packet.psn, packet.payload) = (bth.psn, roce.payload_len);
        packet.detail = if bth.opcode.has_reth() { roce.reth.length } else { roce.aeth.messages };
        if kind == Kind::Data || kind != Kind::Cnp && self.first_read(to).is_some() {
            (packet.lane, packet.marks) = (path.priority(), bth.tokens * TOKEN);
        }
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
