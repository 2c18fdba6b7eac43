//! Area and depth, on a block whose figures can be worked out by hand.

use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_export::Export;

use crate::block;

block! {
    Chain {
        clock: Signal<In, Clock>,
        a: Signal<In, Bits<16>>,
        product: Signal<Out, Bits<32>>,
        result: Signal<Out, Bits<16>>,
        early: DFF<Bits<16>>,
        late: DFF<Bits<16>>,
    }
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, early, late);
        self.early.d.next = self.a.val() ^ self.late.q.val();
        self.late.d.next = ((self.early.q.val() + self.a.val()) ^ self.a.val()) + self.late.q.val();
        self.result.next = self.late.q.val();
        self.product.next = self.a.val() * self.a.val();
    }
}

fn export() -> Export {
    let mut export = Export::new();
    export.add("weir_chain", &Chain::default()).unwrap();
    export
}

#[test]
#[ignore = "needs Yosys"]
fn the_deepest_path_is_counted_and_named() {
    let depth = export().depth("weir_chain").unwrap();
    assert_eq!(depth.levels, 3);
    let deepest = &depth.paths[0];
    let kinds: Vec<_> = deepest.levels.iter().filter_map(|level| level.split(' ').next()).collect();
    assert_eq!((kinds, deepest.to.as_str()), (vec!["adder", "LUT", "adder"], "late"), "{deepest}");
    assert!(["early", "a"].contains(&deepest.from.as_str()), "{deepest}");
}

#[test]
#[ignore = "needs Yosys"]
fn area_counts_each_kind_of_cell() {
    let area = export().area("weir_chain").unwrap();
    assert_eq!((area.flip_flops, area.dsps, area.block_rams), (32, 1, 0.0));
    assert!((48..=64).contains(&area.luts), "{area:?}");
}
