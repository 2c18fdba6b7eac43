//! What results are shown with: plain-text tables, plots, HTML pages, and commands for a shell.

pub mod layout;
pub mod page;
pub mod plot;
pub mod shell;
mod spread;

pub use spread::Spread;
