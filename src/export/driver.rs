//! The C driver of the NIC's two tops. Its source calls the top `weir_core`.

use weir_law::Algorithms;
use weir_model::inline;
use weir_model::registers::{Access, Register};

use super::Core;
use super::folder::{File, MARK};

const HEADER: &str = include_str!("../../integrations/driver/driver.h");
const SOURCE: &str = include_str!("../../integrations/driver/driver.c");
const TABLE: &str = "    /* The export lists them here. */\n";

pub(super) fn files(core: Core, top: &str, algorithms: Algorithms) -> Vec<File> {
    let rows: String = match core {
        Core::Nic => algorithms.registers().into_iter().map(row).collect(),
        Core::Inline => algorithms.registers().into_iter().chain(inline::registers()).map(row).collect(),
        Core::Switch => return Vec::new(),
    };
    let file = |extension: &str, text: &str| {
        let text = text.replace("weir_core", top).replace("WEIR_CORE", &top.to_uppercase());
        File { path: format!("{top}_driver.{extension}"), text: format!("/* {MARK} */\n{text}") }
    };
    vec![file("h", HEADER), file("c", &SOURCE.replace(TABLE, &rows))]
}

/// A `struct reg`, in terms of the header's macros.
fn row(register: &Register) -> String {
    let (name, upper) = (register.name, register.name.to_uppercase());
    let rest = match register.access {
        Access::Setting => format!("SETTING, RANGE({upper})"),
        Access::Counter => "COUNTER, 0, 0, 0".into(),
        _ => "STATUS, 0, 0, 0".into(),
    };
    format!("    {{\"{name}\", REG({upper}), {rest}}},\n")
}
