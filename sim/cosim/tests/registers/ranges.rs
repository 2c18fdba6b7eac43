//! Both cores take the values that their description allows, and no others.

use weir_bench::{AxiLite, Backend, Bench, Design};
use weir_law::Algorithms;
use weir_model::nic::Algorithm;
use weir_model::registers::{Access, Parameters, Register, Values};
use weir_model::switch::Capacity;
use weir_model::switch::registers::{self as switch, GROUP_BASE, MEMBER_BASE, ROUTE_BASE, port_base};

const SLVERR: u8 = 2;

struct Core {
    bench: Bench,
    bus: AxiLite,
}

impl Core {
    fn new(design: Design) -> Self {
        let bench = design.bench(Backend::Compiled).unwrap();
        Self { bus: AxiLite::new(&bench, "s_axil").unwrap(), bench }
    }

    fn read(&mut self, address: u32) -> u32 {
        self.bus.read(&mut self.bench, address).unwrap()
    }

    fn takes(&mut self, address: u32, value: u32) -> bool {
        self.bus.queue_write(address, value);
        loop {
            self.bus.drive(&mut self.bench);
            self.bench.tick().unwrap();
            if let Some(done) = self.bus.sample(&self.bench).unwrap() {
                assert!([0, SLVERR].contains(&done.response));
                return done.response == 0;
            }
        }
    }

    /// Each setting starts at its reset value, and then holds the last value that its description allows.
    fn check(&mut self, base: u32, registers: impl Iterator<Item = &'static Register>, export: &Parameters) {
        for register in registers {
            let (name, address) = (register.name, base + register.offset);
            if register.access != Access::Setting {
                assert!(!self.takes(address, 0), "{name}");
                continue;
            }
            let mut held = register.reset_in(export);
            assert_eq!(self.read(address), held, "{name}");
            for value in edges(register, export) {
                let is_allowed = register.check(value, export).is_ok();
                assert_eq!(self.takes(address, value), is_allowed, "{name} = {value}");
                held = if is_allowed { value } else { held };
                assert_eq!(self.read(address), held, "{name} after a write of {value}");
            }
        }
    }
}

/// The values on both sides of each limit, and a good one with a bit beyond the register's.
fn edges(register: &Register, export: &Parameters) -> Vec<u32> {
    let mut edges = match register.values_in(export) {
        Values::Range(range) => {
            vec![*range.start(), range.start().wrapping_sub(1), *range.end(), range.end().wrapping_add(1)]
        }
        Values::OneOf(values) => values.into_iter().flat_map(|value| [value, value + 1]).collect(),
        Values::Digits(most) => (0..8).flat_map(|digit| [most, most + 1].map(|value| value << (4 * digit))).collect(),
    };
    edges.push(edges[0] | 1 << register.bits.min(31));
    edges
}

fn small_switch() -> Capacity {
    Capacity::default().with_ports(2).and_then(|sizes| sizes.with_classes(1)?.with_lids(16)).unwrap()
}

#[test]
fn the_nics_registers_take_what_is_described() {
    // All but Dart, so that the values of `qp_algorithm` have a gap.
    let laws = weir_law::laws::built_in().iter().copied().filter(|law| law.name() != "dart");
    let algorithms = laws.fold(Algorithms::of([Algorithm::Dcqcn]), Algorithms::with);
    let mut core = Core::new(weir_cosim::nic::design_with(64, algorithms).unwrap());
    core.check(0, algorithms.registers().into_iter(), &algorithms.parameters(64));
    assert!(!core.takes(0xf_0000, 0));
}

#[test]
fn the_switchs_registers_take_what_is_described() {
    let capacity = small_switch();
    let mut core = Core::new(weir_cosim::switch::design(capacity).unwrap());
    core.check(0, switch::registers(), &capacity.parameters());
    for port in 0..2 {
        core.check(port_base(port), switch::port_registers(), &capacity.parameters());
    }
    assert!(!core.takes(port_base(2), 100_000));
}

#[test]
fn the_switchs_tables_take_only_entries_ports_and_members_that_exist() {
    let mut core = Core::new(weir_cosim::switch::design(small_switch()).unwrap());
    for (address, good, bad) in [
        (ROUTE_BASE, 0x1_0001, 0x1_0002),
        (ROUTE_BASE, 0x2_03fe, 0x2_03ff),
        (ROUTE_BASE, 0x3f_0000, 0x41_0000),
        (ROUTE_BASE + 4 * 15, 0, 0x400),
        (MEMBER_BASE, 1, 2),
        (MEMBER_BASE + 4 * 1023, 0, 0x400),
        (GROUP_BASE, 0b11, 0b100),
        (GROUP_BASE + 4 * 1023, 0, 1 << 31),
    ] {
        assert!(core.takes(address, good) && !core.takes(address, bad), "{address:#x}: {good:#x}, {bad:#x}");
    }
    for address in [ROUTE_BASE + 4 * 16, ROUTE_BASE + 1, GROUP_BASE + 4 * 1024] {
        assert!(!core.takes(address, 0), "{address:#x}");
    }
}
