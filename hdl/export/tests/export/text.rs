//! How the Verilog reads, and how it is laid out in files.

use std::fs;

use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_export::Export;

use crate::block;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Phase {
    Idle,
    WaitLast,
    Done,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, LogicStruct)]
struct Stage {
    phase: Phase,
    total: Bits<12>,
}

block! {
    Summer {
        clock: Signal<In, Clock>,
        reset: Signal<In, bool>,
        bytes: [Signal<In, Bits<8>>; 2],
        first: Signal<Out, Bits<12>>,
        event: Signal<Out, Stage>,
        sum: Signal<Local, Bits<12>>,
        stage: DFF<Stage>,
    }
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage);
        self.sum.next = self.stage.q.val().total;
        for i in 0..2 {
            self.sum.next = self.sum.val() + self.bytes[i].val().get_bits::<12>(0);
            if i == 0 {
                self.first.next = self.sum.val();
            }
        }
        match self.stage.q.val().phase {
            Phase::Idle => self.stage.d.next.phase = Phase::WaitLast,
            Phase::WaitLast => {
                self.stage.d.next.total = self.sum.val();
                if (self.sum.val() + 1).get_bit(11) {
                    self.stage.d.next.phase = Phase::Done;
                }
            }
            Phase::Done => {}
        }
        if self.reset.val() {
            self.stage.d.next.phase = Phase::Idle;
        }
        self.event.next = self.stage.q.val();
    }
}

block! {
    Pair {
        clock: Signal<In, Clock>,
        byte: Signal<In, Bits<8>>,
        same: Signal<Out, bool>,
        summers: [Summer; 2],
    }
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..2 {
            self.summers[i].clock.next = self.clock.val();
            self.summers[i].reset.next = !self.byte.val().any();
            for j in 0..2 {
                self.summers[i].bytes[j].next = self.byte.val() + (i + j).to_bits::<8>();
            }
        }
        self.same.next = self.summers[0].first.val() == self.summers[1].first.val();
    }
}

fn export(tops: &[&str]) -> Export {
    let mut export = Export::new();
    for top in tops {
        export.add(top, &Pair::default()).unwrap();
    }
    export
}

#[test]
fn modules_read_as_hand_written_verilog_does() {
    for module in export(&["weir_pair"]).modules() {
        insta::assert_snapshot!(module.name.as_str(), module.text);
    }
}

#[test]
fn identical_modules_are_printed_once_across_tops() {
    let export = export(&["weir_one", "weir_two"]);
    let names: Vec<_> = export.modules().iter().map(|module| module.name.as_str()).collect();
    assert_eq!(names, ["weir_summers", "weir_one", "weir_two"]);
}

#[test]
fn writing_removes_an_earlier_exports_modules_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    export(&["weir_old"]).write(folder.path()).unwrap();
    fs::copy(folder.path().join("weir_old.v"), folder.path().join("backup.v")).unwrap();
    fs::write(folder.path().join("weir_mine.v"), "\nmodule weir_mine ();\nendmodule\n").unwrap();
    export(&["weir_new"]).write(folder.path()).unwrap();
    let mut files: Vec<_> = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    files.sort();
    assert_eq!(files, ["backup.v", "weir_mine.v", "weir_new.v", "weir_summers.v"]);
}
