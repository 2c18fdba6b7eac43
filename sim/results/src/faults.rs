//! What a run's faults did.

use weir_fabric::{CutOff, Fault, Outcome, Plan};

/// The most faults that are listed, or warned of.
const LISTED: usize = 12;

/// A line for each fault, with the packets that it took.
pub(super) fn lines(plan: &Plan, outcome: &Outcome) -> Vec<String> {
    let faults = plan.setup().faults.iter().zip(&outcome.fault_losses);
    let mut lines: Vec<_> = faults.take(LISTED).map(|(fault, losses)| format!("{fault}: {losses} lost")).collect();
    if let Some(rest @ [_, ..]) = outcome.fault_losses.get(LISTED..) {
        lines.push(format!("and {} more: {} lost", rest.len(), rest.iter().sum::<u64>()));
    }
    lines
}

/// The warnings for faults that were asked for and did not happen.
pub(super) fn missed(plan: &Plan, outcome: &Outcome) -> Vec<String> {
    let faults = plan.setup().faults.iter().zip(&outcome.fault_losses).enumerate();
    let mut missed = faults.filter_map(|(index, (fault, &losses))| {
        let why = match fault {
            Fault::Chosen(_) if losses == 0 => "never happened: no such packet was sent".into(),
            Fault::Chosen(chosen) if losses < u64::from(chosen.times) => {
                format!("happened only {losses} of {} times: no more such packets were sent", chosen.times)
            }
            Fault::Outage(outage) if outage.down > outcome.end && losses == 0 => {
                format!("never happened: the run ended at {}", outcome.end)
            }
            _ => return None,
        };
        Some(format!("fault {index} ({fault}) {why}"))
    });
    let mut warnings: Vec<_> = missed.by_ref().take(LISTED).collect();
    let more = missed.count();
    warnings.extend(
        (more > 0).then(|| format!("{more} more faults did not happen in full; see fault_losses in summary.json")),
    );
    warnings
}

/// The dead link that kept a flow from finishing, if there was one.
pub(super) fn cut_off(outcome: &Outcome, flow: usize) -> Option<&CutOff> {
    outcome.cut_off.binary_search_by_key(&flow, |cut_off| cut_off.flow).ok().map(|place| &outcome.cut_off[place])
}

/// What a flow's line says of that link.
pub(super) fn blame(plan: &Plan, outcome: &Outcome, flow: usize) -> Option<String> {
    let &CutOff { link: [one, other], fault, .. } = cut_off(outcome, flow)?;
    let Fault::Outage(outage) = &plan.setup().faults[fault] else { return None };
    Some(format!("; the link between {one} and {other} on its path went down at {:#}", outage.down))
}
