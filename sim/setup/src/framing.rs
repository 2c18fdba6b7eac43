//! What differs between real RoCEv2 and the packets of ns-3's RDMA simulator.

use weir_model::frame::{Lid, Opcode, PRIORITIES, len};
use weir_model::switch::{FlowKey, ecmp_hash, ecmp_member};
use weir_routing::{NodeId, Spread};

/// A port queues packets in a lane for each priority, and in this one, which goes first and is never paused.
pub const CONTROL_LANE: u8 = PRIORITIES as u8;

/// The header fields that ECMP reads.
#[derive(Clone, Copy)]
pub struct Addresses {
    /// The sender.
    pub source: Lid,
    /// The receiver.
    pub dest: Lid,
    /// The UDP source port.
    pub source_port: u16,
    /// The UDP destination port.
    pub dest_port: u16,
}

impl Addresses {
    /// What the hardware hashes.
    #[inline]
    pub fn flow_key(self) -> FlowKey {
        FlowKey { source: self.source.ip().into(), destination: self.dest.ip().into(), source_port: self.source_port }
    }
}

/// The sizes of packets, their ECMP hash and the way that marks get back to the sender.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Framing {
    /// RoCEv2 on Ethernet. Marks draw CNPs; they and ACKs travel on the control priority.
    #[default]
    Roce,
    /// ns-3's: 48 bytes of headers, no gap, and a clock of whole nanoseconds. ACKs echo marks, and queue in switches
    /// with the data of their priority.
    Ns3,
}

impl Framing {
    /// The bytes on the wire that a packet in the middle of a message adds to its payload.
    pub const fn overhead(self) -> u32 {
        match self {
            Self::Roce => (len::ROCE_OVERHEAD + len::WIRE_OVERHEAD) as u32,
            Self::Ns3 => 48,
        }
    }

    /// The bytes on the wire that are in no frame.
    pub const fn gap(self) -> u64 {
        match self {
            Self::Roce => len::WIRE_OVERHEAD as u64,
            Self::Ns3 => 0,
        }
    }

    /// The length of a frame to which an algorithm adds `header` bytes.
    #[inline]
    pub fn frame_len(self, opcode: Opcode, payload: u16, header: u16) -> u16 {
        match (self, opcode) {
            (Self::Roce, _) => {
                let headers = (len::ROCE_OVERHEAD + opcode.extension_len()) as u16 + header;
                (headers + payload.next_multiple_of(4)).max(len::MIN_FRAME as u16)
            }
            (Self::Ns3, Opcode::ACKNOWLEDGE) => (46 + header).max(len::MIN_FRAME as u16),
            (Self::Ns3, _) => self.overhead() as u16 + header + payload,
        }
    }

    /// The lanes of a priority's data and of its ACKs. ns-3's priority 0 is the one that goes first.
    pub const fn lanes(self, priority: u8) -> [u8; 2] {
        match (self, priority) {
            (Self::Roce, _) => [priority, CONTROL_LANE],
            (Self::Ns3, 0) => [CONTROL_LANE; 2],
            (Self::Ns3, _) => [priority; 2],
        }
    }

    /// The picoseconds to which a frame's time on the wire is rounded down.
    pub const fn resolution(self) -> u64 {
        match self {
            Self::Roce => 1,
            Self::Ns3 => 1000,
        }
    }

    /// The length of a PFC frame.
    pub const fn pfc_len(self) -> u16 {
        match self {
            Self::Roce => len::MIN_FRAME as u16,
            Self::Ns3 => 43,
        }
    }

    /// What the members of an ECMP group are.
    pub const fn spread(self) -> Spread {
        match self {
            Self::Roce => Spread::Ports,
            Self::Ns3 => Spread::Neighbours,
        }
    }

    /// The seed with which a host chooses among its links. All of ns-3's have its hash library's.
    pub const fn host_seed(self, host: NodeId) -> u32 {
        match self {
            Self::Roce => host.0,
            Self::Ns3 => 0x8bad_f00d,
        }
    }

    /// The port that a packet takes among equal ones.
    pub fn choose(self, ports: &[u16], addresses: Addresses, seed: u32) -> Option<u16> {
        if ports.len() < 2 {
            return ports.first().copied();
        }
        let Addresses { source, dest, source_port, dest_port } = addresses;
        Some(match self {
            Self::Roce => ports[ecmp_member(ecmp_hash(addresses.flow_key(), seed), ports.len())],
            Self::Ns3 => {
                let address = |lid: Lid| Self::ns3_address(NodeId(u32::from(lid.0) - 1));
                let key = [address(source), address(dest), u32::from(source_port) | u32::from(dest_port) << 16];
                ports[(murmur3(key, seed) % ports.len() as u32) as usize]
            }
        })
    }

    /// The IPv4 address that ns-3 gives a node.
    pub const fn ns3_address(node: NodeId) -> u32 {
        0x0b00_0001 + (node.0 << 8)
    }
}

/// MurmurHash3 (x86, 32 bits) of three little-endian words.
fn murmur3(words: [u32; 3], seed: u32) -> u32 {
    let hash = words.into_iter().fold(seed, |hash, word| {
        let mixed = word.wrapping_mul(0xcc9e_2d51).rotate_left(15).wrapping_mul(0x1b87_3593);
        (hash ^ mixed).rotate_left(13).wrapping_mul(5).wrapping_add(0xe654_6b64)
    }) ^ 12;
    let hash = (hash ^ hash >> 16).wrapping_mul(0x85eb_ca6b);
    let hash = (hash ^ hash >> 13).wrapping_mul(0xc2b2_ae35);
    hash ^ hash >> 16
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ns3s_choice_is_murmur3_of_its_addresses_and_ports() {
        // From Python's mmh3, for node 1 to node 3 with ports 10000 and 100, and seed 17.
        let expected: u32 = 3271618079;
        let addresses = Addresses { source: Lid(2), dest: Lid(4), source_port: 10_000, dest_port: 100 };
        let ports: Vec<u16> = (0..1021).collect();
        assert_eq!(Framing::Ns3.choose(&ports, addresses, 17), Some((expected % 1021) as u16));
    }
}
