//! The shared parts, each on rust-hdl's simulator and as Verilog side by side.

use weir_bench::{Backend, Bench, Design, inputs};

use super::layout::{bth, wire};
use super::prelude::*;
use super::{SkidBuffer, new_block};

fn bench(design: &Design) -> Bench {
    let mut bench = design.side_by_side(&[Backend::Native, Backend::Compiled]).unwrap();
    bench.reset().unwrap();
    bench
}

new_block! {
    /// Uses all that `#[kernel]` adds.
    struct Names() {
        clock: Signal<In, Clock>,
        reset: Signal<In, bool>,
        header: Signal<In, Bits<64>>,
        qpn: Signal<Out, Qpn>,
        moved: Signal<Out, Bits<64>>,
        is_roce: Signal<Out, bool>,
    }
}

#[kernel]
impl Logic for Names {
    fn update(&mut self) {
        let header = self.header.val();
        self.qpn.next = swap_bytes::<24>(header.get_bits::<QPN_BITS>(bth::QPN));
        self.moved.next = placed_at::<64>(swap_bytes::<16>(bit_cast::<16, _>(header)), bth::QPN - 4);
        self.is_roce.next = !(header.get_bits::<16>(0) != wire::ROCE || self.reset.val());
    }
}

#[test]
fn a_kernel_names_constants_and_signals_and_moves_bytes() {
    let mut bench = bench(&Design::new("names", Names::build, inputs!(clock, reset, header)).unwrap());
    let [header, qpn, moved, is_roce] = ["header", "qpn", "moved", "is_roce"].map(|name| bench.port(name).unwrap());
    bench.set(header, u64::from_le_bytes([0x12, 0xb7, 0, 0, 0xff, 0xa1, 0xb2, 0xc3]));
    bench.tick().unwrap();
    assert_eq!([qpn, moved, is_roce].map(|port| bench.get(port)), [0xa1_b2c3, 0x12b7 << 36, 1]);
}

#[test]
fn a_skid_buffer_of_any_depth_keeps_what_comes_after_ready_falls() {
    for depth in [4, 32, 256] {
        let make = move || SkidBuffer::<Bits<16>>::build(depth, depth - 2);
        let mut bench = bench(&Design::new("skid", make, inputs!(clock, reset, push, entry, pop)).unwrap());
        let [push, entry, ready, valid, head, pop] =
            ["push", "entry", "ready", "valid", "head", "pop"].map(|name| bench.port(name).unwrap());
        let mut numbers = 0..;
        // Twice, so that the places wrap.
        for _ in 0..2 {
            let mut pushed = Vec::new();
            bench.set(pop, 0);
            for _ in 0..depth + 8 {
                let number = numbers.next().unwrap();
                let may_push = bench.get_bit(ready);
                bench.set(push, may_push.into());
                bench.set(entry, number);
                pushed.extend(may_push.then_some(number));
                bench.tick().unwrap();
            }
            assert_eq!(pushed.len(), depth + 1, "the head, and every place behind it");

            let mut popped = Vec::new();
            bench.set(pop, 1);
            for _ in 0..depth + 8 {
                bench.tick().unwrap();
                popped.extend(bench.get_bit(valid).then(|| bench.get(head)));
            }
            assert_eq!(popped, pushed);
        }
    }
}
