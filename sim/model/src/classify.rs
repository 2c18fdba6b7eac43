//! What both cores make of a received frame. The cores' `Parser` gives the same.

use crate::frame::len::MIN_FRAME;
use crate::frame::{Bth, Notice};

/// Whether a frame may be acted on. The first cause that applies is given.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It is whole.
    #[default]
    Good = 0,
    /// The MAC flagged it.
    Errored = 1,
    /// It is longer than the limit.
    Oversized = 2,
    /// It is under 60 bytes, shorter than its IPv4 length, or RoCEv2 with no room for a BTH and an ICRC.
    Truncated = 3,
}

/// What a frame carries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// None of the below; IPv4 with options too.
    #[default]
    Other = 0,
    /// An untagged PFC frame.
    Pause = 1,
    /// IPv4 without options.
    Ip = 2,
    /// Of that, whole UDP datagrams to port 4791.
    Roce = 3,
}

/// A frame's headers. Each field is what stands at its place, so it has a meaning only in a good frame of a kind that
/// has the field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// Whether it may be acted on.
    pub verdict: Verdict,
    /// What it carries.
    pub kind: Kind,
    /// It has a VLAN tag.
    pub tagged: bool,
    /// The tag's priority, or else the top three bits of the DSCP.
    pub priority: u8,
    /// The two ECN bits.
    pub ecn: u8,
    /// The IPv4 total length.
    pub ip_length: u16,
    /// The IPv4 source.
    pub source: u32,
    /// The IPv4 destination.
    pub destination: u32,
    /// The UDP source port.
    pub source_port: u16,
    /// The UDP destination port.
    pub destination_port: u16,
    /// The BTH's opcode.
    pub opcode: u8,
    /// The BTH's [tokens](crate::frame::Bth::tokens).
    pub tokens: u8,
    /// The BTH's destination QP.
    pub qpn: u32,
    /// The BTH's sequence number.
    pub psn: u32,
    /// The AETH's syndrome.
    pub syndrome: u8,
    /// A notice's body.
    pub notice: Notice,
    /// A PFC frame's time for each priority that it names.
    pub quanta: [Option<u16>; 8],
}

/// Classifies `frame`, which has no FCS and which the MAC may have `flagged` as bad.
pub fn classify(frame: &[u8], flagged: bool, max_frame: usize) -> Summary {
    let mut beat = [0; 64];
    let taken = frame.len().min(beat.len());
    beat[..taken].copy_from_slice(&frame[..taken]);
    let tagged = beat[12..14] == [0x81, 0];
    let start = if tagged { 18 } else { 14 };
    let (ethertype, body) = (&beat[start - 2..start], &beat[start..]);
    let field = |at: usize, bytes: usize| body[at..at + bytes].iter().fold(0, |sum, byte| sum << 8 | u32::from(*byte));

    let kind = if ethertype == [8, 0] && body[0] == 0x45 {
        let whole = field(6, 2) & 0x3fff == 0;
        if whole && body[9] == 17 && field(22, 2) == 4791 { Kind::Roce } else { Kind::Ip }
    } else if beat[..6] == [1, 0x80, 0xc2, 0, 0, 1] && beat[12..16] == [0x88, 8, 1, 1] {
        Kind::Pause
    } else {
        Kind::Other
    };
    let ip_length = field(2, 2) as usize;
    let cut_short = matches!(kind, Kind::Ip | Kind::Roce) && frame.len() < start + ip_length;
    let verdict = if flagged {
        Verdict::Errored
    } else if frame.len() > max_frame {
        Verdict::Oversized
    } else if frame.len() < MIN_FRAME || cut_short || kind == Kind::Roce && ip_length < 44 {
        Verdict::Truncated
    } else {
        Verdict::Good
    };
    let named = |priority: usize| kind == Kind::Pause && body[3] >> priority & 1 == 1;
    Summary {
        verdict,
        kind,
        tagged,
        priority: if tagged { beat[14] } else { body[1] } >> 5,
        ecn: body[1] & 3,
        ip_length: ip_length as u16,
        source: field(12, 4),
        destination: field(16, 4),
        source_port: field(20, 2) as u16,
        destination_port: field(22, 2) as u16,
        opcode: body[28],
        tokens: body[32] & Bth::MOST_TOKENS,
        qpn: field(33, 3),
        psn: field(37, 3),
        syndrome: body[40],
        notice: Notice::parse(&body[40..]),
        quanta: std::array::from_fn(|priority| named(priority).then(|| field(4 + 2 * priority, 2) as u16)),
    }
}
