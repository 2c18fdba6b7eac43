//! From a record to the frame that a MAC would have given the core.

use pcap_file::DataLink;
use weir_model::classify::{Integrity, Kind, Summary, classify_dual_stack, global_pause};
use weir_model::frame::{Mac, Opcode, icrc, len};
use weir_model::nic::MAX_FRAME;

use super::record::Record;
use super::tunnel;

/// Any frame of this length is oversized, so none is filled beyond it.
const LONGEST: usize = 1 << 16;

/// How a frame differs from its record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Change {
    Framed,
    Unwrapped,
    Fcs,
    Filled,
    Snapped,
    Padded,
    Renumbered,
}

impl Change {
    /// Its word in the table of frames, and what that means.
    pub(crate) fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Framed => ("framed", "captured without an Ethernet header, and given one"),
            Self::Unwrapped => ("unwrapped", "taken out of a mirror's or a tunnel's headers"),
            Self::Fcs => ("fcs", "captured with the FCS, which is taken off"),
            Self::Filled => (
                "filled",
                "cut after the headers, by the snap length, a mirror or fragmentation, and filled up with zeros",
            ),
            Self::Snapped => {
                ("snapped", "cut by the snap length within the headers; capture 128 bytes beyond any tunnel's")
            }
            Self::Padded => ("padded", "shorter than 60 bytes, and padded as a MAC does"),
            Self::Renumbered => ("renumbered", "given another QP number and ICRC, as the NIC's QPs lie far apart"),
        }
    }
}

pub(super) struct Restored {
    pub bytes: Vec<u8>,
    /// Its FCS was wrong.
    pub flagged: bool,
    pub changes: Vec<Change>,
}

/// The Ethernet frame of a link type that has no header of that kind.
fn framed(link: DataLink, bytes: &[u8]) -> Option<Vec<u8>> {
    let ip = |start: usize| tunnel::ip(bytes.get(start..)?).map(|(kind, rest)| (&[0; 6][..], kind.to_be_bytes(), rest));
    let (source, ethertype, rest) = match link {
        DataLink::LINUX_SLL => {
            bytes.split_at_checked(16).map(|(head, rest)| (&head[6..12], [head[14], head[15]], rest))
        }
        DataLink::LINUX_SLL2 => {
            bytes.split_at_checked(20).map(|(head, rest)| (&head[12..18], [head[0], head[1]], rest))
        }
        DataLink::RAW | DataLink::IPV4 | DataLink::IPV6 => ip(0),
        DataLink::NULL | DataLink::LOOP => ip(4),
        _ => None,
    }?;
    Some([&[0; 6], source, &ethertype, rest].concat())
}

impl Restored {
    /// Nothing if the record is of another kind of link.
    pub(crate) fn of(record: &Record) -> Option<Self> {
        let mut frame = Self { bytes: record.bytes.clone(), flagged: false, changes: Vec::new() };
        if record.link != DataLink::ETHERNET {
            frame.bytes = framed(record.link, &record.bytes)?;
            frame.changes.push(Change::Framed);
        }
        let (snapped, fcs) = (record.length - record.bytes.len(), if record.has_fcs { 4 } else { 0 });
        if snapped == 0 {
            frame.trim(record.has_fcs);
        }
        let inner = tunnel::innermost(&frame.bytes);
        let is_wrapped = inner.is_some();
        if let Some(inner) = inner {
            frame.bytes = inner;
            frame.changes.push(Change::Unwrapped);
            frame.trim(false);
        }
        // What a mirror has cut off shows only in the IP header.
        let lacking = frame.datagram_end().map_or(0, |end| end.saturating_sub(frame.bytes.len()));
        match (snapped, lacking) {
            (_, 1..) if is_wrapped || snapped == 0 && record.is_longest => frame.fill(frame.bytes.len() + lacking),
            (1.., _) if !is_wrapped => frame.fill((frame.bytes.len() + snapped).saturating_sub(fcs)),
            (1.., _) if frame.bytes.len() < len::MIN_FRAME && frame.datagram_end().is_none() => {
                frame.fill(len::MIN_FRAME)
            }
            _ if frame.bytes.len() < len::MIN_FRAME => {
                frame.bytes.resize(len::MIN_FRAME, 0);
                frame.changes.push(Change::Padded);
            }
            _ => {}
        }
        frame.changes.sort();
        frame.changes.dedup();
        Some(frame)
    }

    fn trim(&mut self, has_fcs: bool) {
        if let Some((rest, last)) = self.bytes.split_last_chunk().filter(|(rest, _)| !rest.is_empty()) {
            let is_right = crc32fast::hash(rest) == u32::from_le_bytes(*last);
            if is_right || has_fcs {
                self.flagged |= !is_right;
                self.bytes.truncate(rest.len());
                self.changes.push(Change::Fcs);
            }
        }
    }

    /// Zeros may stand for a payload, but in a header they would be made-up fields. A CNP's body is zeros anyway, so it
    /// gets its ICRC back.
    fn fill(&mut self, length: usize) {
        let captured = self.bytes.len();
        if captured < self.bth_start() + len::BTH + len::AETH {
            self.bytes.resize(captured.max(1), 0);
            return self.changes.push(Change::Snapped);
        }
        self.bytes.resize(length.min(LONGEST), 0);
        self.changes.push(Change::Filled);
        let is_cnp = self.roce().is_some_and(|summary| summary.opcode == Opcode::CNP.0);
        if let Some(end) = self.datagram_end().filter(|end| is_cnp && *end > captured) {
            let icrc = icrc(&self.bytes[self.ip_start()..end - len::ICRC]);
            self.bytes[end - len::ICRC..end].copy_from_slice(&icrc);
        }
    }

    pub(crate) fn summary(&self) -> Summary {
        classify_dual_stack(&self.bytes, self.flagged, MAX_FRAME)
    }

    /// Its headers, if it is RoCEv2 and whole.
    pub(crate) fn roce(&self) -> Option<Summary> {
        Some(self.summary()).filter(|summary| summary.integrity == Integrity::Good && summary.kind == Kind::Roce)
    }

    /// The destination and the source of a frame that is whole.
    pub(crate) fn macs(&self) -> [Mac; 2] {
        [0, 6].map(|start| Mac(std::array::from_fn(|byte| self.bytes[start + byte])))
    }

    pub(crate) fn ip_start(&self) -> usize {
        len::ETHERNET + usize::from(self.summary().tagged) * len::VLAN
    }

    fn bth_start(&self) -> usize {
        self.ip_start() + if self.summary().ipv6.is_some() { len::IPV6 } else { len::IPV4 } + len::UDP
    }

    /// Where its IP header says that it ends, if it is RoCEv2.
    fn datagram_end(&self) -> Option<usize> {
        let summary = Some(self.summary()).filter(|summary| summary.kind == Kind::Roce)?;
        Some(self.ip_start() + summary.ipv6.map_or(0, |_| len::IPV6) + usize::from(summary.ip_length))
    }

    /// Whether it is a PAUSE frame to the reserved address.
    pub(crate) fn is_global_pause(&self) -> bool {
        !self.flagged && global_pause(&self.bytes, Mac::default()).is_some()
    }

    /// Sends a [`roce`](Self::roce) frame to another QP. Its ICRC stays right, or as wrong as it was.
    pub(crate) fn renumber(&mut self, qpn: u32) {
        let (start, icrc) = (self.bth_start() + 5, self.datagram_end().expect("it is RoCEv2") - len::ICRC);
        // A CRC is linear, so what comes before the change plays no part.
        let before = crc32fast::hash(&self.bytes[start..icrc]);
        self.bytes[start..start + 3].copy_from_slice(&qpn.to_be_bytes()[1..]);
        let difference = before ^ crc32fast::hash(&self.bytes[start..icrc]);
        self.bytes[icrc..].iter_mut().zip(difference.to_le_bytes()).for_each(|(byte, flip)| *byte ^= flip);
        self.changes.push(Change::Renumbered);
    }
}
