//! The files that a scenario names.

use std::path::{Path, PathBuf};

use crate::read_text;

/// The longest file, in bytes.
const MAX_TEXT: usize = 1 << 30;

/// A scenario's folder, and the warnings that its files draw.
pub(crate) struct Folder<'a> {
    path: &'a Path,
    warnings: &'a mut Vec<String>,
}

impl<'a> Folder<'a> {
    /// That of a built-in scenario is the working folder.
    pub fn of(scenario: &'a Path, warnings: &'a mut Vec<String>) -> Self {
        Self { path: scenario.parent().unwrap_or(scenario), warnings }
    }

    pub(super) fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    pub(super) fn locate(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// Reads a file with a reader that gives its content and warnings.
    pub(super) fn read<T, W: IntoIterator<Item = String>>(
        &mut self,
        name: &str,
        reader: impl FnOnce(&str) -> Result<(T, W), String>,
    ) -> Result<T, String> {
        let path = self.locate(name);
        let named = |text: String| format!("{}: {text}", path.display());
        let text = read_text(&path, MAX_TEXT).map_err(|error| error.to_string())?;
        let (content, warnings) = reader(&text).map_err(named)?;
        self.warnings.extend(warnings.into_iter().map(named));
        Ok(content)
    }
}
