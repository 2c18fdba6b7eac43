//! What the transports hand to their applications while links lose packets, byte by byte.

use std::collections::BTreeMap;

use weir_model::frame::Opcode;

use super::*;
use crate::packet::End;
use crate::{Fault, Kind, Links, Loss, Recovery, Setup, Verb};

/// The bytes in a flow's send buffer from `offset` on. They differ between flows and between offsets.
fn buffer(flow: u32, offset: u64, len: u64) -> impl Iterator<Item = u8> {
    (offset..offset + len).map(move |at| ((at ^ u64::from(flow) << 40).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8)
}

/// The messages that each end has received, and when. They are put together from opcodes and payloads alone.
fn messages(deliveries: &[(Time, Packet)]) -> BTreeMap<End, Vec<(Time, Vec<u8>)>> {
    let ends_message = [Opcode::send, Opcode::write, Opcode::read_response].map(|of| [of(false, true), of(true, true)]);
    let (mut partial, mut whole) = (BTreeMap::<_, Vec<_>>::new(), BTreeMap::<_, Vec<_>>::new());
    for &(time, Packet { to, origin: (flow, offset), payload, opcode, .. }) in deliveries {
        partial.entry(to).or_default().extend(buffer(flow, offset, payload.into()));
        if ends_message.as_flattened().contains(&opcode) {
            whole.entry(to).or_default().push((time, partial.remove(&to).unwrap()));
        }
    }
    assert!(partial.is_empty(), "bytes follow the last message");
    whole
}

fn check(change: impl Fn(Setup) -> Setup) {
    let mut losses = [0; Loss::KINDS.len()];
    for seed in 0..100 {
        let mut setup = change(tests::setup(seed));
        let chance = |kind| if matches!(kind, Kind::Data | Kind::Ack | Kind::Nak) { 0.01 } else { 0.2 };
        let lose = |&kind| {
            let mut loss = Loss::new(Links::ALL, chance(kind));
            loss.kinds = vec![kind];
            Fault::Loss(loss)
        };
        setup.faults = Loss::KINDS.iter().map(lose).collect();
        let plan = Plan::new(setup).unwrap();
        let mut fabric = Fabric::new(&plan);
        fabric.advance(NEVER);
        let mut received = messages(&fabric.shared.records.deliveries);
        let outcome = fabric.into_outcome();
        assert_eq!(outcome.ending, Ending::Completed, "seed {seed}");

        // Last first, since each is taken off the end of its connection's.
        for &index in plan.messages.iter().rev() {
            let (flow, receiver) = (&plan.setup().flows[index as usize], plan.source_of(index as usize).peer());
            let (time, bytes) = received.get_mut(&receiver).and_then(Vec::pop).expect("a message is missing");
            assert!(bytes.into_iter().eq(buffer(index, 0, flow.size.0)), "seed {seed}, flow {index}");
            let finish = outcome.flows[index as usize].finish.unwrap();
            assert!(finish > time || finish == time && flow.verb == Verb::Read, "seed {seed}, flow {index}");
        }
        assert!(received.values().all(Vec::is_empty), "seed {seed}: a message came twice");
        losses.iter_mut().zip(&outcome.fault_losses).for_each(|(sum, lost)| *sum += lost);
    }
    assert_eq!(Loss::KINDS, [Kind::Data, Kind::Ack, Kind::Nak, Kind::Cnp, Kind::Notice, Kind::Count]);
    assert!(losses.iter().all(|&lost| lost >= 100), "too few packets of a kind were lost: {losses:?}");
}

fn under(recovery: Recovery) -> impl Fn(Setup) -> Setup {
    move |mut setup| {
        setup.recovery = recovery;
        setup
    }
}

#[test]
fn go_back_n_delivers_every_byte_once_and_in_order_under_loss() {
    check(under(Recovery::GoBackN));
}

#[test]
fn selective_repeat_delivers_every_byte_once_and_in_order_under_loss() {
    check(under(Recovery::SelectiveRepeat));
}

#[test]
fn so_do_both_behind_in_line_cores() {
    check(tests::in_line);
}
