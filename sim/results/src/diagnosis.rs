//! Why flows starved, or waited beside idle links, in words, with the keys that change it.

use std::collections::BTreeMap;

use itertools::Itertools;
use weir_model::units::{Bytes, Rate, Time};
use weir_report::layout::count;

use super::holds::{Held, Hold};
use super::{Results, Starvation};

/// A cause that took less of the flows' time than this is not named.
const NOTABLE: f64 = 0.05;

impl Results<'_> {
    /// Each finding's title and text: starvation, the causes of idle links, the greatest first, frames that were
    /// held too long, and then timeouts.
    pub(crate) fn diagnosis(&self) -> Vec<(&'static str, String)> {
        let notable = self.holds.causes.iter().filter(|(_, held)| held.time >= NOTABLE * self.holds.time);
        let causes = notable.sorted_by(|one, other| other.1.time.total_cmp(&one.1.time)).map(|(&hold, held)| {
            let share = 100.0 * held.time / self.holds.time;
            ("Held back", format!("For {share:.0}% of their time, flows {}", self.explain(hold, held)))
        });
        let starved = self.summary.starved.iter().map(|starvation| ("Starved", self.starvation(starvation)));
        let overdue = self.overdue().map(|text| ("Unpaced", text));
        starved.chain(causes).chain(overdue).chain(self.timeouts().map(|text| ("Timeouts", text))).collect()
    }

    fn starvation(&self, starvation @ Starvation { cc, rival, priority, hop, .. }: &Starvation) -> String {
        let rates = [starvation.goodput_bps, starvation.rival_goodput_bps, starvation.fair_bps];
        let ([own, rivals, fair], link) = (rates.map(Rate), self.link(*hop));
        format!(
            "{cc} is starved by {rival}, with which it shares priority {priority} on the link from {link}. For {}, \
             a flow under {cc} got {own} there, and one under {rival} {rivals}; its fair share was {fair}. Give each \
             algorithm its own `priority`, since a port serves its priorities in turn.",
            Time::ns(starvation.time_ns)
        )
    }

    fn explain(&self, hold: Hold, held: &Held) -> String {
        let (plan, setup) = (self.scenario.plan(), self.setup());
        let number = most(held.cases.iter().map(|((flow, _), time)| (*flow, *time)));
        let hop = most(held.cases.iter().map(|((_, hop), time)| (*hop, *time)));
        let (flow, link) = (&setup.flows[number], hop.map(|hop| self.link(hop)).unwrap_or_default());
        let (name, traits) = (setup.control_name(flow.control), setup.algorithm(flow.control).map(|it| it.traits));
        let cause = match hold {
            Hold::Collision => {
                return format!(
                    "were hashed to one link with others while an equal path had room, above all to that from {link}. \
                     ECMP keeps a QP on one path: another seed hashes anew, and more QPs spread better."
                );
            }
            Hold::Law => {
                let hint = traits.and_then(|traits| traits.recovery_hint);
                let cure = hint.map_or_else(|| format!("Its parameters are those of [{name}]"), String::from);
                format!("for the recovery of {name}, which had cut their rates. {cure}")
            }
            Hold::FixedRate => "for their fixed rate".into(),
            Hold::Window if traits.is_some_and(|traits| traits.sets_window && traits.window_key.is_none()) => {
                format!("for the window that {name} gave them. Its parameters are those of [{name}]")
            }
            Hold::Window => {
                let key = match (traits.and_then(|traits| traits.window_key), plan.cap(number)) {
                    (Some(key), _) => format!("{name}.{key}"),
                    (_, Some(cap)) if flow.window == Bytes(0) || cap < flow.window => "recovery.cap".into(),
                    _ => "`window`".into(),
                };
                format!("for a full window. A greater {key} opens it")
            }
            Hold::Pauses => format!(
                "for PFC's pauses, above all from {link}. A greater switch.buffer, or earlier marks by switch.kmin, make them rarer"
            ),
            Hold::Timeouts => "for timeouts".into(),
        };
        format!("had room on their paths, but waited {cause}. Flow {number} waited the longest.")
    }

    fn overdue(&self) -> Option<String> {
        let frames = Some(self.outcome().counters.held_too_long).filter(|frames| *frames > 0)?;
        Some(format!(
            "{} waited for nic.hold_limit, and then left regardless of rate and window. With nic.obey_hold, or a smaller \
             nic.buffer, frames wait less long.",
            count(frames as usize, "frame", "frames")
        ))
    }

    fn timeouts(&self) -> Option<String> {
        let (outcome, setup) = (self.outcome(), self.setup());
        let counters = &outcome.counters;
        if counters.timeouts == 0 {
            let key = if setup.lossy.roce_adp_retrans_en == 1 { "recovery.min_timeout" } else { "transport.timeout" };
            return outcome.needed_timeout.map(|needed| {
                format!("None, but queues and pauses outlasted the usual timeout. A real NIC needs a {key} of up to {needed} here.")
            });
        }
        let each = Time((counters.timeout_wait / u128::from(counters.timeouts)) as u64);
        let key = if 2 * counters.adaptive_timeouts > counters.timeouts {
            "recovery.min_timeout"
        } else {
            "transport.timeout"
        };
        let (timeouts, mean) = (
            count(counters.timeouts as usize, "timeout", "timeouts"),
            if counters.timeouts > 1 { " on average" } else { "" },
        );
        let could_adapt = setup.lossy.roce_adp_retrans_en == 0 && setup.inline.is_none();
        let cure = match (2 * counters.needless_timeouts < counters.timeouts, could_adapt) {
            (false, _) => {
                format!("For {} of them nothing was missing, so {key} is too short.", counters.needless_timeouts)
            }
            (true, false) => format!("Only the timer finds the loss of a last packet. A shorter {key} cuts the wait."),
            (true, true) => format!(
                "Only the timer finds the loss of a last packet. A shorter {key} cuts the wait, and so does recovery.adaptive_timeout."
            ),
        };
        Some(format!("{timeouts} came after a wait of {each}{mean}. {cure}"))
    }
}

/// The key with the greatest sum.
fn most<K: Ord + Default>(times: impl Iterator<Item = (K, f64)>) -> K {
    let mut sums = BTreeMap::<_, f64>::new();
    times.for_each(|(key, time)| *sums.entry(key).or_default() += time);
    sums.into_iter().min_by(|one, other| other.1.total_cmp(&one.1)).map(|(key, _)| key).unwrap_or_default()
}
