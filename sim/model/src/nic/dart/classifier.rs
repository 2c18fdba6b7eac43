//! Where a receiver's marks come from.

use crate::frame::len;
use crate::nic::{DartSettings, Tick};

/// A receiver's state. The numbers are those of the `dart_congestion` register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Congestion {
    /// No marks come.
    #[default]
    None = 0,
    /// Marks come, and its own link is full. Shares will cure that, so marks draw no CNPs.
    AtReceiver = 1,
    /// Marks come, and its link has room. Marks draw CNPs, and DCQCN governs.
    InNetwork = 2,
}

/// Classifies a mark by what follows it. A mark from the last hop leaves a queue behind, which keeps the link full for a
/// while.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Classifier {
    congestion: Congestion,
    /// When the probe that is under way ends, and its bytes on the wire so far.
    probe: Option<(Tick, u32)>,
    last_mark: Tick,
}

impl Classifier {
    /// The state, once time has passed until `now`.
    #[inline]
    pub fn at(&mut self, settings: &DartSettings, now: Tick) -> Congestion {
        if let Some((_, bytes)) = self.probe.take_if(|(end, _)| now >= *end) {
            let is_full = bytes >= settings.dart_full_bytes;
            self.congestion = if is_full { Congestion::AtReceiver } else { Congestion::InNetwork };
        }
        if self.probe.is_none() && now >= self.last_mark.after(settings.dart_hold) {
            self.congestion = Congestion::None;
        }
        self.congestion
    }

    /// When time alone may next change the state.
    pub fn next_timer(&self, settings: &DartSettings) -> Option<Tick> {
        let held_until = (self.congestion != Congestion::None).then(|| self.last_mark.after(settings.dart_hold));
        self.probe.map(|(end, _)| end).or(held_until)
    }

    /// Takes a frame of so many bytes, without FCS, and returns the state after it. A mark begins a probe if none is
    /// under way, and is the receiver's own until one says otherwise.
    #[inline]
    pub fn frame(&mut self, settings: &DartSettings, now: Tick, bytes: u32, is_marked: bool) -> Congestion {
        if self.at(settings, now) == Congestion::None && is_marked {
            self.congestion = Congestion::AtReceiver;
        }
        match &mut self.probe {
            Some((_, sum)) => *sum = sum.saturating_add(bytes + len::WIRE_OVERHEAD as u32),
            None => self.probe = is_marked.then(|| (now.after(settings.dart_probe), 0)),
        }
        if is_marked {
            self.last_mark = now;
        }
        self.congestion
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::units::Time;

    /// The states after each of 200 frames that come this far apart, of which the first 100 are marked.
    fn states(gap_ns: u64) -> Vec<Congestion> {
        let (mut classifier, settings) = (Classifier::default(), DartSettings::default());
        let frame = |n| classifier.frame(&settings, Tick::at(Time::ns(n * gap_ns)), 1082, n < 100);
        let mut states: Vec<_> = (0..200).map(frame).collect();
        states.push(classifier.at(&settings, Tick::at(Time::ns(100 * gap_ns)).after(settings.dart_hold)));
        states.dedup();
        states
    }

    #[test]
    fn marks_on_a_full_link_are_the_receivers_own() {
        assert_eq!(states(89), [Congestion::AtReceiver, Congestion::None]);
    }

    #[test]
    fn marks_on_a_link_with_room_are_the_networks_after_one_probe() {
        assert_eq!(states(120), [Congestion::AtReceiver, Congestion::InNetwork, Congestion::None]);
    }
}
