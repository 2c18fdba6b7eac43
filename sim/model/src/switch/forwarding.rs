//! The forwarding entry and the ECMP hash.

/// The header fields that keep a flow on one path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FlowKey {
    /// The IPv4 source address.
    pub source: u32,
    /// The IPv4 destination address.
    pub destination: u32,
    /// The UDP source port, or 0 if the frame is not RoCEv2.
    pub source_port: u16,
}

/// Hashes a flow with six rounds of add, rotate and xor. Only the LIDs of the addresses count.
///
/// A CRC would be cheaper, but it is linear: whatever their seeds, switches in a row would split flows alike.
pub fn ecmp_hash(key: FlowKey, seed: u32) -> u16 {
    let (mut left, mut right) = (key.source_port ^ (seed >> 16) as u16, key.source as u16);
    for word in [key.destination as u16, seed as u16, 0, 0, 0, 0] {
        left = left.rotate_right(7).wrapping_add(right) ^ word;
        right = right.rotate_left(2) ^ left;
    }
    right
}

/// Which of a group's `members` a hash selects.
pub fn ecmp_member(hash: u16, members: usize) -> usize {
    (usize::from(hash) * members) >> 16
}

/// An entry of the linear forwarding table.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Route {
    /// The destination is unknown.
    #[default]
    None,
    /// One port.
    Port(u16),
    /// An ECMP group.
    Group(Vec<u16>),
}

impl Route {
    /// The entry that spreads flows over `ports`.
    pub fn over(ports: &[u16]) -> Self {
        match ports {
            [] => Self::None,
            [port] => Self::Port(*port),
            _ => Self::Group(ports.to_vec()),
        }
    }

    /// Every port that the entry may choose.
    pub fn ports(&self) -> &[u16] {
        match self {
            Self::None => &[],
            Self::Port(port) => std::slice::from_ref(port),
            Self::Group(ports) => ports,
        }
    }

    /// The port that a flow takes at a switch whose hash has this seed.
    pub fn port(&self, key: FlowKey, seed: u32) -> Option<u16> {
        match self.ports() {
            [] => None,
            [port] => Some(*port),
            ports => Some(ports[ecmp_member(ecmp_hash(key, seed), ports.len())]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Flows as a fabric numbers them: few hosts, and ports that count up.
    fn flows() -> impl Iterator<Item = FlowKey> {
        (0..16_384u32).map(|n| FlowKey {
            source: 0x0a00_0001 + n % 32,
            destination: 0x0a00_0001 + n / 32 % 32,
            source_port: 0xc000 + (n / 1024) as u16,
        })
    }

    #[test]
    fn groups_of_any_size_share_flows_evenly() {
        for members in [2, 3, 8, 24] {
            let mut counts = vec![0.0f64; members];
            flows().for_each(|key| counts[ecmp_member(ecmp_hash(key, 7), members)] += 1.0);
            let share = 16_384.0 / members as f64;
            assert!(counts.iter().all(|count| (count - share).abs() < 4.0 * share.sqrt()), "{counts:?}");
        }
    }

    #[test]
    fn switches_with_neighbouring_seeds_choose_independently() {
        for seed in 0..40 {
            let mut counts = [0; 16];
            for key in flows() {
                counts[4 * ecmp_member(ecmp_hash(key, seed), 4) + ecmp_member(ecmp_hash(key, seed + 1), 4)] += 1;
            }
            assert!(counts.iter().all(|count| (870..1180).contains(count)), "seed {seed}: {counts:?}");
        }
    }

    #[test]
    fn an_entry_chooses_among_its_own_ports() {
        let key = FlowKey::default();
        assert_eq!(Route::over(&[]).port(key, 0), None);
        assert_eq!(Route::over(&[5]).port(key, 0), Some(5));
        assert!(flows().all(|key| matches!(Route::over(&[4, 9]).port(key, 1), Some(4 | 9))));
    }
}
