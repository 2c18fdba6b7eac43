//! A study's files.

use std::io::{self, Write};

use super::Report;
use super::bench::seeded;
use super::evidence::Table;
use super::text::Markdown;
use crate::output::VERSION;
use crate::staging::{write_file, write_json};
use crate::{Error, Staging, page};

impl Report {
    /// Tables and plots bear the study's name, which keeps them apart from a run's files and another study's.
    pub(super) fn file(&self, name: &str, extension: &str) -> String {
        format!("{}-{name}.{extension}", self.study)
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
        staging.write("study.md", &Markdown(self).to_string())?;
        staging.write(page::FILE, &self.page().html())?;
        write_json(&folder.join("study.json"), self)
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
                    let value = cell.values.get(index);
                    sheet.serialize((VERSION, &row.label, &column.label, seed, value, cell.missing, command))?;
                }
            }
        }
        sheet.flush()
    }
}
