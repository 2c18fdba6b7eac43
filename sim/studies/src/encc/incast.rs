//! Many senders and one receiver: 16 that end, and 1000 that do not.

use weir_input::Error;

use super::{DCQCN, ENCC, Encc, ROUND_TRIP, SILENT, long_flows};
use crate::bench::Case;
use crate::evidence::Finding;
use crate::grid::Grid;
use crate::receiver::{BDP_KB, BUSY, LAST_END, NOTICES, PAUSES, PEAK, Receiver, SPREAD, TAIL_QUEUE};

const LOSSY: &str = "ENCC, 10% of notices lost";

impl Encc<'_> {
    pub(super) fn incast(&mut self) -> Result<(), Error> {
        let grid = Grid::list(
            self.bench,
            self.under_each_and_silent(&Case::new("incast").set("measure.queues=17to0"), "17"),
            Receiver::of,
        )?;
        let table = grid.by_measure("incast", "16 to 1", &[BUSY, SPREAD, PAUSES, NOTICES, PEAK, LAST_END]);
        let own = table.row(ENCC);
        let cases = [
            (own[0].is_at_least(96.0), format!("for the link ({}%)", own[0].show(1))),
            (own[1].is_at_most(5.0), format!("for the ends ({}%)", own[1].show(1))),
            (own[2].is_at_most(0.0), format!("for pauses ({})", own[2].show(0))),
            (own[3].is_at_most(3.0), format!("for notices ({}%)", own[3].show(2))),
        ];
        let statement = "In the incast, ENCC keeps the link 96% busy, its flows end within 5% of each other, nothing \
                         pauses, and notices cost at most 3% of the data.";
        self.evidence.findings.push(Finding::of(statement.into(), cases));
        let last = table.row(SILENT)[5].percent_of(&table.row(DCQCN)[5]);
        let case = (last.is_at_most(110.0), format!("({}%)", last.show(1)));
        let statement = "Without notices, the incast takes at most 110% of its time under DCQCN.";
        self.evidence.findings.push(Finding::of(statement.into(), [case]));
        let method = "16 hosts write 1 MB each to one. The link is busy for the data's bytes on the wire, and the \
                      run lasts from their start until the last is acknowledged. Notices count by their bytes on the \
                      wire too.";
        self.evidence.section("Incast", method, vec![table], Vec::new());
        Ok(())
    }

    pub(super) fn crowd(&mut self) -> Result<(), Error> {
        let workload = Case::new("long-flows")
            .set(&long_flows(1, 1000))
            .set(&format!("flows.0.start=1s switch.buffer=128MiB measure.queues=1002to0 measure.every={ROUND_TRIP}"))
            .set(self.bench.either("measure.from=10ms stop=20ms", "measure.from=100us stop=200us"));
        let mut cases = self.under_each(&workload);
        let lossy = workload.cc("encc").set("faults.0.kind=loss faults.0.probability=10% faults.0.packets=notice");
        cases.insert(1, (LOSSY.into(), lossy));
        let table =
            Grid::list(self.bench, cases, Receiver::of)?.by_measure("crowd", "1000 to 1", &[BUSY, TAIL_QUEUE, PAUSES]);
        let cases = [ENCC, LOSSY].map(|label| {
            let [busy, queue] = [0, 1].map(|column| &table.row(label)[column]);
            let holds = busy.is_at_least(90.0) && queue.is_at_most(2.0 * BDP_KB);
            (holds, format!("for {label} ({}%, {} KB)", busy.show(1), queue.show(0)))
        });
        let statement = "With 1000 senders, the link stays 90% busy and the p99 queue under two bandwidth-delay \
                         products, or 105 KB.";
        self.evidence.findings.push(Finding::of(statement.into(), cases));
        let method = "1000 hosts start endless flows to one at the same instant, and the second half of the run is \
                      measured. The baselines' lowest rate is 1 Gb/s, as usual, which is ten times a flow's share.";
        self.evidence.section("A crowd", method, vec![table], Vec::new());
        Ok(())
    }
}
