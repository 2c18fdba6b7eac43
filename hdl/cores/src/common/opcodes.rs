//! Sets of the first 32 opcodes, and of the eight transport services that an opcode's top bits name: a bit for each.

/// The packets of a SEND, a WRITE or a READ's response.
pub(crate) const PARTS: u32 = 0x00c1_efff;
/// Those that start their message.
pub(crate) const FIRSTS: u32 = 0x0081_2c71;
/// Those that end it.
pub(crate) const LASTS: u32 = 0x00c1_8f3c;
/// Those of a READ's response.
pub(crate) const RESPONSES: u32 = 0x0001_e000;
/// The ACK and the atomic ACK.
pub(crate) const ACKS: u32 = 0x0006_0000;

/// RC and XRC, which have those ACKs.
pub(crate) const RELIABLE_SERVICES: u8 = 0b0010_0001;
/// RD and UD, whose QPs have no one peer, and the range of CNPs.
pub(crate) const UNCONNECTED_SERVICES: u8 = 0b0001_1100;
