//! The integration guide's register writes do what it says.

use crate::rig::*;
use weir_bench::{AxiLite, Backend, FrameSink, FrameSource};
use weir_model::frame::{Ecn, Roce};
use weir_model::inline;
use weir_model::units::Cycles;

const GUIDE: &str = include_str!("../../../../docs/integration.md");

#[test]
fn its_table_paces_a_qp() {
    let bench = &mut SMALL.bench(Backend::Compiled).unwrap();
    bench.reset().unwrap();
    let mut bus = AxiLite::new(bench, "s_axil").unwrap();
    let number = |text: &str| text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u32::from_str_radix(hex, 16));
    for row in GUIDE.lines().filter(|line| line.starts_with("| `0x")) {
        let cells: Vec<_> = row.split('|').map(|cell| cell.trim_matches([' ', '`'])).collect();
        let register = weir_law::Algorithms::default()
            .registers()
            .into_iter()
            .chain(inline::registers())
            .find(|it| it.name == cells[2])
            .unwrap();
        assert_eq!(Ok(register.offset), number(cells[1]));
        bus.write(bench, register.offset, number(cells[3]).unwrap()).unwrap();
    }

    let (mut engine, mut mac) =
        (FrameSource::new(bench, "s_axis_tx").unwrap(), FrameSink::new(bench, "m_axis_tx").unwrap());
    for psn in 0..100 {
        let mut roce = Roce { ecn: Ecn::from_bits(0), ..outgoing(0, SEND_ONLY, psn, 1024) };
        (roce.bth.dest_qp, roce.path.dscp) = (0x22, 0);
        engine.push(&bytes(roce));
    }
    let mut ends = Vec::new();
    for cycle in 0..15_000 {
        engine.drive(bench);
        mac.drive(bench, true);
        bench.tick().unwrap();
        engine.sample(bench);
        if let Some(roce) = mac.sample(bench).unwrap().map(|frame| Roce::parse(&frame.bytes).unwrap()) {
            assert_eq!((roce.path.dscp, roce.ecn), (26, Ecn::from_bits(2)));
            ends.push(cycle);
        }
    }
    let gbps = 8e3 * 99.0 * 1106.0 / Cycles(ends[99] - ends[0]).time().0 as f64;
    assert!((24.8..25.2).contains(&gbps), "{gbps}");
}
