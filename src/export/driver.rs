//! The C drivers: one for the NIC's two tops, and one for the switch. Their sources call the top `weir_core`.

use weir_model::inline;
use weir_model::registers::{Access, Parameters, Register, Values};
use weir_model::switch::registers as switch;

use super::folder::{File, MARK};
use super::{Core, Sizes};

const NIC: [&str; 2] =
    [include_str!("../../integrations/driver/driver.h"), include_str!("../../integrations/driver/driver.c")];
const SWITCH: [&str; 2] =
    [include_str!("../../integrations/driver/switch.h"), include_str!("../../integrations/driver/switch.c")];
const TABLE: &str = "    /* The export lists them here. */\n";

pub(super) fn files(core: Core, top: &str, sizes: &Sizes) -> anyhow::Result<[File; 2]> {
    let (nic, export) = (sizes.algorithms().registers().into_iter(), sizes.capacity()?.parameters());
    let ([header, source], rows): (_, String) = match core {
        Core::Nic => (NIC, nic.map(|register| row(register, "", None)).collect()),
        Core::Inline => (NIC, nic.chain(inline::registers()).map(|register| row(register, "", None)).collect()),
        Core::Switch => {
            let shared = switch::registers().map(|register| (register, ""));
            let all = shared.chain(switch::port_registers().map(|register| (register, "(0)")));
            (SWITCH, all.map(|(register, port)| row(register, port, most_digit(register, &export))).collect())
        }
    };
    let file = |extension: &str, text: &str| {
        let text = text.replace("weir_core", top).replace("WEIR_CORE", &top.to_uppercase());
        File { path: format!("{top}_driver.{extension}"), text: format!("/* {MARK} */\n{text}") }
    };
    Ok([file("h", header), file("c", &source.replace(TABLE, &rows))])
}

/// The highest hexadecimal digit of a setting that is bounded in that way.
fn most_digit(register: &Register, export: &Parameters) -> Option<u32> {
    if let Values::Digits(most) = register.values_in(export) { Some(most) } else { None }
}

/// A `struct reg`, in terms of the header's macros. `port` is the argument of a macro that takes one.
fn row(register: &Register, port: &str, most_digit: Option<u32>) -> String {
    let (name, upper) = (register.name, register.name.to_uppercase());
    let rest = match (register.access, most_digit) {
        (Access::Setting, Some(most)) => format!("DIGITS, REG({upper}_RESET_VALUE), 0, {most}"),
        (Access::Setting, None) => format!("SETTING, RANGE({upper})"),
        (Access::Counter, _) => "COUNTER, 0, 0, 0".into(),
        _ => "STATUS, 0, 0, 0".into(),
    };
    format!("    {{\"{name}\", REG({upper}){port}, {rest}}},\n")
}
