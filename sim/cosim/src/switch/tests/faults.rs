//! Each fault is a register of the hardware that differs from what the model was given.

use weir_model::switch::registers::ROUTE_BASE;

use super::*;
use crate::Mismatch;

/// Two frames of 1,000 bytes wait behind a pause. They reach the pause threshold exactly, and the first leaves exactly
/// Kmax behind it.
fn run(plant: impl FnOnce(&mut Rig)) -> Result<(), (u64, Box<Mismatch>)> {
    let mut settings = star(2, 8000);
    settings.ports[1].ecn = Ecn::new(Bytes(500), Bytes(1000), 0.0).unwrap();
    let mut rig = Rig::new(&settings);
    plant(&mut rig);
    rig.run(SETTLING_CYCLES);
    let start = rig.now();
    rig.give(1, &pause(DATA, 60), 1);
    rig.give(0, &frame(0, 1, DATA, 1000), 2);
    let outcome = rig.try_run(200).and_then(|()| rig.node.counters(&mut rig.trace, |_| {}));
    outcome.map(drop).map_err(|error| match error {
        Error::Mismatch(mismatch) => (mismatch.cycle.0 - start, mismatch),
        other => panic!("{other}"),
    })
}

/// How many cycles into the run the fault is caught, and what is said after the cycle's number.
fn caught(address: u32, value: u32) -> (u64, String) {
    let (after, mismatch) = run(|rig| rig.node.bus.write(&mut rig.node.bench, address, value).unwrap()).unwrap_err();
    let text = mismatch.to_string();
    (after, text.strip_prefix(&format!("mismatch at cycle {}, s0, ", mismatch.cycle.0)).unwrap().into())
}

pub(super) fn port_register(port: usize, name: &str) -> u32 {
    let mut registers = weir_model::switch::registers::port_registers();
    port_base(port) + registers.find(|register| register.name == name).unwrap().offset
}

#[test]
fn without_a_fault_the_run_passes() {
    assert_eq!(run(|_| {}), Ok(()));
}

#[test]
fn a_wrong_port_is_caught() {
    let said = "port 0, the received frame's fate: expected Some(Forward { port: 1, class: 1 }), \
                but the hardware gave Some(Forward { port: 0, class: 1 })";
    assert_eq!(caught(ROUTE_BASE + 4, 1 << 16), (27, said.into()));
}

#[test]
fn a_marking_threshold_one_byte_low_is_caught() {
    let (after, said) = caught(port_register(1, "ecn_kmax"), 999);
    assert_eq!(said, "port 1, byte 15 of the sent frame: expected 98, but the hardware gave 99");
    assert!((130..140).contains(&after), "{after}");
}

#[test]
fn a_pause_threshold_one_byte_high_is_caught() {
    let (after, said) = caught(port_register(0, "reserve"), 1001);
    assert_eq!(said, "port 0, the frame to send: expected Some(Pfc), but the hardware gave None");
    assert_eq!(after, 59);
}

#[test]
fn an_ignored_pause_is_caught() {
    let said = "port 1, the frame to send: expected None, but the hardware gave Some(Frame { input: 0, class: 1 })";
    assert_eq!(caught(port_register(1, "pfc_enable"), 0), (46, said.into()));
}

#[test]
fn idling_past_the_end_of_a_pause_is_caught() {
    let said = "port 1, the frame to send: expected Some(Frame { input: 0, class: 1 }), but the hardware gave None";
    assert_eq!(caught(port_register(1, "line_rate"), 90_000), (111, said.into()));
}

#[test]
fn a_counter_that_is_off_by_one_is_caught() {
    let (_, mismatch) = run(|rig| rig.node.lockstep.counters[1].rx_not_ip += 1).unwrap_err();
    assert_eq!(mismatch.subject, "port 1, rx_not_ip");
}
