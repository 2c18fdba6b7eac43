//! Priority flow control frames (IEEE 802.1Qbb).

use super::{ETHERTYPE_MAC_CONTROL, Error, Mac, PRIORITIES, array, be16, len};
use crate::units::{Bytes, Rate, Time};

const ENABLE: usize = 17;
const TIMES: usize = 18;

/// A frame that pauses or resumes priorities on one link.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pfc {
    /// The sender's address.
    pub source: Mac,
    /// Bit i is set if the frame speaks of priority i.
    pub enable: u8,
    /// How long each priority pauses, in quanta; 0 resumes it.
    pub quanta: [u16; PRIORITIES],
}

impl Pfc {
    /// Where every PFC frame is addressed.
    pub(crate) const DESTINATION: Mac = Mac([0x01, 0x80, 0xc2, 0, 0, 0x01]);
    /// The MAC control opcode.
    pub(crate) const OPCODE: u16 = 0x0101;
    /// That of PAUSE.
    pub(crate) const GLOBAL_OPCODE: u16 = 1;
    /// A quantum is the time that this many bytes take on the link.
    const QUANTUM: Bytes = Bytes(64);

    /// A frame about one priority.
    pub fn new(source: Mac, priority: u8, quanta: u16) -> Self {
        let mut pfc = Self { source, enable: 1 << priority, ..Self::default() };
        pfc.quanta[usize::from(priority)] = quanta;
        pfc
    }

    /// Each priority that the frame speaks of, with its quanta.
    pub fn pauses(&self) -> impl Iterator<Item = (u8, u16)> + use<> {
        let enable = self.enable;
        (0..).zip(self.quanta).filter(move |(priority, _)| enable >> priority & 1 != 0)
    }

    /// How long `quanta` last on a link of this rate.
    pub const fn duration(quanta: u16, rate: Rate) -> Time {
        rate.time_for(Bytes(quanta as u64 * Self::QUANTUM.0))
    }

    pub(super) fn parse(frame: &[u8]) -> Result<Self, Error> {
        let frame = frame.get(..TIMES + 2 * PRIORITIES).ok_or(Error::Truncated)?;
        if be16(frame, len::ETHERNET) != Self::OPCODE {
            return Err(Error::NotRoce);
        }
        let quanta = std::array::from_fn(|priority| be16(frame, TIMES + 2 * priority));
        Ok(Self { source: Mac(array(frame, 6)), enable: frame[ENABLE], quanta })
    }

    /// Writes the frame at the start of `buffer` and returns its length, [`len::MIN_FRAME`].
    ///
    /// # Panics
    /// If `buffer` is shorter than that.
    pub fn emit(&self, buffer: &mut [u8]) -> usize {
        let frame = &mut buffer[..len::MIN_FRAME];
        frame.fill(0);
        frame[..6].copy_from_slice(&Self::DESTINATION.0);
        frame[6..12].copy_from_slice(&self.source.0);
        frame[12..14].copy_from_slice(&ETHERTYPE_MAC_CONTROL.to_be_bytes());
        frame[14..16].copy_from_slice(&Self::OPCODE.to_be_bytes());
        frame[ENABLE] = self.enable;
        for (field, quanta) in frame[TIMES..].chunks_exact_mut(2).zip(self.quanta) {
            field.copy_from_slice(&quanta.to_be_bytes());
        }
        frame.len()
    }

    /// As [`emit`](Self::emit), but the PAUSE frame (IEEE 802.3, annex 31B) that stops the whole link for the longest of
    /// its times.
    pub fn emit_global(&self, buffer: &mut [u8]) -> usize {
        let length = Self { source: self.source, ..Self::default() }.emit(buffer);
        let quanta = self.pauses().map(|(_, quanta)| quanta).max().unwrap_or(0);
        buffer[14..16].copy_from_slice(&Self::GLOBAL_OPCODE.to_be_bytes());
        buffer[16..18].copy_from_slice(&quanta.to_be_bytes());
        length
    }
}
