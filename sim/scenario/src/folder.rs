//! The files that a scenario names.

use std::path::{Path, PathBuf};

use weir_input::read_text;

/// The longest file, in bytes.
const MAX_TEXT: usize = 1 << 30;

/// A scenario's folder, the files that have been read, and the warnings that they drew.
pub(crate) struct Folder {
    path: PathBuf,
    /// Each with the CRC of its text.
    pub inputs: Vec<(PathBuf, u32)>,
    pub warnings: Vec<String>,
}

impl Folder {
    /// That of a built-in scenario is the working folder.
    pub(crate) fn of(scenario: &Path) -> Self {
        Self { path: scenario.parent().unwrap_or(scenario).into(), inputs: Vec::new(), warnings: Vec::new() }
    }

    pub(crate) fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    pub(crate) fn locate(&self, name: impl AsRef<Path>) -> PathBuf {
        self.path.join(name)
    }

    /// Reads a file of this folder with a reader that gives its content and warnings.
    pub(crate) fn read<T, W: IntoIterator<Item = String>>(
        &mut self,
        name: &str,
        reader: impl FnOnce(&str) -> Result<(T, W), String>,
    ) -> Result<T, String> {
        self.read_path(self.locate(name), reader)
    }

    /// The same for a file anywhere.
    pub(crate) fn read_path<T, W: IntoIterator<Item = String>>(
        &mut self,
        path: PathBuf,
        reader: impl FnOnce(&str) -> Result<(T, W), String>,
    ) -> Result<T, String> {
        let named = |text: String| format!("{}: {text}", path.display());
        let text = read_text(&path, MAX_TEXT).map_err(|error| error.to_string())?;
        let (content, warnings) = reader(&text).map_err(named)?;
        self.warnings.extend(warnings.into_iter().map(named));
        let input = (path, crc32fast::hash(text.as_bytes()));
        if !self.inputs.contains(&input) {
            self.inputs.push(input);
        }
        Ok(content)
    }
}
