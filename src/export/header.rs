//! The cores' C headers. Addresses are in hexadecimal, and other constants in decimal.

use std::collections::BTreeSet;
use std::fmt::{Display, Write};

use weir_law::{Algorithms, Kind};
use weir_model::inline::{self, Buffer};
use weir_model::nic::{self, Algorithm, ReportKind};
use weir_model::registers::{Access, Parameters, Register, Values};
use weir_model::switch::{Capacity, registers as switch};

use super::folder::{File, MARK};

/// What the two tops of the NIC begin with.
fn nic_header(top: &str, identity: u32, qps: usize, algorithms: Algorithms) -> Header {
    let mut header = Header::new(top, algorithms.parameters(qps));
    header.comment("What identity reads.");
    header.constant("export_identity", identity as usize);
    header.comment("The size of this export, which qp_capacity reads.");
    header.constant("export_qps", qps);
    header.comment("Its algorithms, a bit for each, which the register of that name reads.");
    header.constant("export_algorithms", algorithms.mask().into());
    header.comment("The values of qp_algorithm.");
    let laws = algorithms.laws().map(|law| (law.name(), law.number())).filter(|law| law.1 >= Algorithm::Law as u8);
    for (name, number) in Algorithm::ALL.map(|it| (it.name(), it as u8)).into_iter().chain(laws) {
        header.constant(&format!("algorithm_{name}"), number.into());
    }
    header.comment("Those that follow notices or counts, which need IPv4, and those that follow counts.");
    header
        .constant("export_listed", algorithms.mask_of(|law| law.hears(Kind::Notice) || law.hears(Kind::Count)).into());
    header.constant("export_counted", algorithms.mask_of(|law| law.hears(Kind::Count)).into());
    header
}

pub(super) fn nic(top: &str, qps: usize, algorithms: Algorithms) -> anyhow::Result<File> {
    let mut header = nic_header(top, nic::IDENTITY, qps, algorithms);
    header.comment("The kinds of report, for bits 4:1 of s_axis_report_tuser.");
    for kind in ReportKind::ALL {
        header.constant(&format!("report_{kind:?}"), kind as usize);
    }
    header.registers(algorithms.registers().into_iter());
    header.finish()
}

pub(super) fn inline(top: &str, qps: usize, algorithms: Algorithms, buffer: Buffer) -> anyhow::Result<File> {
    let mut header = nic_header(top, inline::IDENTITY, qps, algorithms);
    header.comment("Its buffer's bytes, which buffer_size reads.");
    header.constant("export_buffer", buffer.bytes());
    header.registers(algorithms.registers().into_iter().chain(inline::registers()));
    header.finish()
}

pub(super) fn switch(top: &str, capacity: &Capacity) -> anyhow::Result<File> {
    let mut header = Header::new(top, capacity.parameters());
    header.comment("The sizes of this export, which port_count, class_count, class_words and lid_capacity read.");
    header.constant("export_ports", capacity.ports());
    header.constant("export_classes", capacity.classes());
    header.constant("export_class_words", capacity.class_words(1));
    header.constant("export_lids", capacity.lids());
    header.comment("The members that all ECMP groups may have together.");
    header.constant("export_members", switch::MEMBERS);
    header.registers(switch::registers());
    for register in switch::port_registers() {
        header.comment(register.doc);
        header.array(register.name, "port", switch::PORT_BASE + register.offset, switch::PORT_STRIDE);
        header.limits(register);
    }
    header.comment("A member of an ECMP group: a port.");
    header.array("member", "index", switch::MEMBER_BASE, 4);
    header.comment("A bit for each port of the group that begins at this member.");
    header.array("group", "index", switch::GROUP_BASE, 4);
    header.comment("A LID's route. Bits 21:16 count its ports. Bits 9:0 are the port, or a group's first member.");
    header.array("route", "lid", switch::ROUTE_BASE, 4);
    header.finish()
}

struct Header {
    top: String,
    export: Parameters,
    text: String,
}

impl Header {
    fn new(top: &str, export: Parameters) -> Self {
        let guard = top.to_uppercase();
        let legend = "Values in hexadecimal are the byte addresses of 32-bit registers.";
        Self { top: top.into(), export, text: format!("/* {MARK} {legend} */\n#ifndef {guard}_H\n#define {guard}_H\n") }
    }

    fn comment(&mut self, comment: &str) {
        let _ = writeln!(self.text, "\n/* {} */", comment.trim());
    }

    /// `rest` follows the macro's name at once, so it may begin with parameters.
    fn define(&mut self, name: &str, rest: impl Display) {
        let _ = writeln!(self.text, "#define {}{rest}", format!("{}_{name}", self.top).to_uppercase());
    }

    fn constant(&mut self, name: &str, value: usize) {
        self.define(name, format_args!(" {value}u"));
    }

    fn registers(&mut self, registers: impl Iterator<Item = &'static Register>) {
        for register in registers {
            self.comment(register.doc);
            self.define(register.name, format_args!(" {:#05x}u", register.offset));
            self.limits(register);
        }
    }

    /// A setting's value after reset in this export, and the values that it takes.
    fn limits(&mut self, register: &Register) {
        if register.access != Access::Setting {
            return;
        }
        let name = register.name;
        self.constant(&format!("{name}_reset_value"), register.reset_in(&self.export) as usize);
        let values = register.values_in(&self.export);
        let bounds = match &values {
            Values::Range(range) => Some((range.start(), range.end())),
            Values::OneOf(list) => list.iter().min().zip(list.iter().max()),
            _ => None,
        };
        if let Some((&least, &most)) = bounds {
            self.constant(&format!("{name}_least"), least as usize);
            self.constant(&format!("{name}_most"), most as usize);
        }
        if !matches!(values, Values::Range(_)) {
            let _ = writeln!(self.text, "/* It takes {values}. */");
        }
    }

    fn array(&mut self, name: &str, index: &str, base: u32, stride: u32) {
        self.define(name, format_args!("({index}) ({base:#x}u + {stride:#x}u * ({index}))"));
    }

    fn finish(self) -> anyhow::Result<File> {
        let mut seen = BTreeSet::new();
        let mut macros = self.text.lines().filter_map(|line| line.strip_prefix("#define ")?.split([' ', '(']).next());
        match macros.find(|name| !seen.insert(*name)) {
            Some(name) => anyhow::bail!("the header would define {name} twice; rename that parameter of the law"),
            None => Ok(File { path: format!("{}.h", self.top), text: self.text + "\n#endif\n" }),
        }
    }
}

#[test]
fn a_register_may_not_have_the_name_of_anothers_limit() {
    let mut header = Header::new("weir_nic", Parameters::default());
    header.registers(Algorithms::default().registers().into_iter());
    header.constant("qp_mtu_most", 1);
    assert!(header.finish().is_err_and(|why| why.to_string().contains("WEIR_NIC_QP_MTU_MOST twice")));
}
