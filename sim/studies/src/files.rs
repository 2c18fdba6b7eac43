//! A study's files.

use std::io::{self, Write};

use weir_folder::{Claim, Maker, Staging, names_in, write_file, write_json};
use weir_input::Error;
use weir_report::page;
use weir_results::VERSION;

use super::bench::seeded;
use super::evidence::Table;
use super::text::Markdown;
use super::{Report, Study, StudyOptions};

const JSON: &str = "study.json";
const MARKDOWN: &str = "study.md";

impl Study {
    /// Only the experiments know their tables' names. So if the folder has a stranger among this study's, the quick form
    /// tells whether it is in the way.
    pub(super) fn stage(&self, options: &StudyOptions) -> Result<Staging, Error> {
        let stage = |tables: Vec<String>| {
            let own = [JSON, MARKDOWN, page::FILE].map(String::from);
            Staging::new(&options.out, Claim::new(Maker::Study, own.into_iter().chain(tables)))
        };
        let alike = names_in(&options.out).filter(|name| name.starts_with(&format!("{}-", self.name)));
        stage(alike.collect()).or_else(|_| {
            let quick = StudyOptions { quick: true, on_runs: |_, _| (), on_progress: |_, _| (), ..options.clone() };
            stage(self.report(&quick, vec![options.first_seed])?.tables_and_plots())
        })
    }
}

impl Report {
    /// Tables and plots bear the study's name, which keeps them apart from a run's files and another study's.
    pub(super) fn file(&self, name: &str, extension: &str) -> String {
        format!("{}-{name}.{extension}", self.study)
    }

    fn tables_and_plots(&self) -> Vec<String> {
        let sections = self.evidence.sections.iter();
        let tables = sections.clone().flat_map(|section| &section.tables).map(|table| self.file(&table.name, "csv"));
        tables.chain(sections.flat_map(|section| &section.plots).map(|plot| self.file(&plot.name, "svg"))).collect()
    }

    pub(super) fn write(&self, staging: &Staging) -> Result<(), Error> {
        let folder = staging.path();
        for section in &self.evidence.sections {
            for table in &section.tables {
                write_file(&folder.join(self.file(&table.name, "csv")), |out| self.write_csv(table, out))?;
            }
            for plot in &section.plots {
                staging.write(&self.file(&plot.name, "svg"), &plot.svg())?;
            }
        }
        staging.write(MARKDOWN, &Markdown(self).to_string())?;
        staging.write(page::FILE, &self.page().html())?;
        write_json(&folder.join(JSON), self)
    }

    /// A line for each cell and seed.
    fn write_csv(&self, table: &Table, out: impl Write) -> io::Result<()> {
        let mut sheet = csv::Writer::from_writer(out);
        sheet.write_record(["version", "row", "column", "seed", "value", "missing", "command"])?;
        for row in &table.rows {
            for (column, cell) in table.columns.iter().zip(&row.cells) {
                let flags = column.flags.as_ref().map_or(String::new(), |flags| format!(" {flags}"));
                for (index, seed) in self.seeds.iter().enumerate() {
                    let command = row.command.as_ref().map(|it| format!("{}{flags} --seed {seed}", seeded(it, *seed)));
                    let command = command.or_else(|| Some(format!("{}{flags}", row.commands.get(index)?)));
                    let value = cell.values.get(index);
                    sheet.serialize((VERSION, &row.label, &column.label, seed, value, cell.missing, command))?;
                }
            }
        }
        sheet.flush()
    }
}
