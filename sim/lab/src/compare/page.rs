//! A comparison's report.

use weir_report::page::{Finding, Page, Section};
use weir_results::{Curves, RunReport};

use super::{Comparison, columns, findings};

/// The most algorithms in one table.
const COLUMNS: usize = 7;

impl Comparison {
    /// `reports` has each algorithm's run under the first seed.
    pub(super) fn page(&self, reports: Vec<RunReport>, reproduction: Section) -> Page {
        let names = self.algorithms.iter().map(|contender| contender.cc.as_str());
        let curves: Vec<_> = names.clone().zip(reports.iter().map(|report| &report.curves)).collect();
        let plots = Section::new(&format!("Under seed {}", self.seeds[0]))
            .plot(&Curves::slowdowns(&curves))
            .plot(&Curves::queues(&curves))
            .plot(&Curves::throughputs(&curves));
        let runs = Section::new("Each algorithm's own run").text("With its rates, thresholds, pauses and topology.");
        let runs = names.clone().zip(reports).fold(runs, |runs, (name, report)| {
            runs.page(Page { title: format!("{name}, seed {}", self.seeds[0]), ..report.page })
        });
        let mut findings = findings::of(&self.algorithms, &self.criteria);
        findings.push(findings::lockstep(&self.algorithms));
        findings.extend(Finding::warnings(&self.warnings));
        Page {
            title: format!("{}: {}", self.scenario, names.collect::<Vec<_>>().join(", ")),
            subtitle: self.caption(true),
            findings,
            sections: vec![
                plots,
                columns::add(Section::new("Figures"), &self.rows(Some('\n')), COLUMNS),
                runs,
                reproduction,
            ],
        }
    }
}
