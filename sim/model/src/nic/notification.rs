//! The notification point: which marks draw a CNP.

use super::{NotificationSettings, Tick};
use crate::frame::Opcode;

/// Whether a mark on a packet with this opcode calls for a CNP to its QP's peer.
///
/// No rate governs an ACK, and a datagram (RD or UD) may come from any QP of any host.
pub const fn is_connected_data(opcode: Opcode) -> bool {
    !matches!(opcode.0, 0x11 | 0x12 | 0x40..=0x9f | 0xb1 | 0xb2)
}

/// One QP's CNP spacing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spacing {
    quiet_until: Tick,
    owed: bool,
}

impl Spacing {
    /// Whether a CNP goes out now. `marked` is whether a marked packet has just come; a CNP for which the NIC has no
    /// `room` stays owed.
    pub fn apply(&mut self, settings: &NotificationSettings, now: Tick, marked: bool, room: bool) -> bool {
        let open = now >= self.quiet_until;
        self.owed |= marked && (open || settings.cnp_deferred == 1);
        let send = self.owed && open && room;
        if send {
            *self = Self { quiet_until: now.after_us(settings.min_time_between_cnps), owed: false };
        }
        send
    }

    /// When the quiet time after its last CNP ends.
    pub fn quiet_until(&self) -> Tick {
        self.quiet_until
    }

    /// When an update will send the CNP that is owed, if one is.
    pub fn due(&self) -> Option<Tick> {
        self.owed.then_some(self.quiet_until)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cnps_at(settings: NotificationSettings, marks: &[u32]) -> Vec<u32> {
        let mut spacing = Spacing::default();
        (0..200).filter(|us| spacing.apply(&settings, Tick(0).after_us(*us), marks.contains(us), true)).collect()
    }

    #[test]
    fn mlx5_forgets_a_mark_within_the_quiet_time() {
        assert_eq!(cnps_at(NotificationSettings::default(), &[1, 2, 4, 5, 8, 30]), [1, 5, 30]);
    }

    #[test]
    fn the_paper_answers_it_when_the_quiet_time_ends() {
        assert_eq!(cnps_at(NotificationSettings::paper(), &[1, 2, 30, 160]), [1, 51, 160]);
    }

    #[test]
    fn a_cnp_without_room_is_sent_later() {
        let (mut spacing, settings) = (Spacing::default(), NotificationSettings::default());
        assert!(!spacing.apply(&settings, Tick(5), true, false));
        assert!(spacing.apply(&settings, Tick(6), false, true));
    }
}
