//! Faults planted in the exported Verilog, each of which must stop a random run.

use crate::{random, rig};
use rayon::prelude::*;
use weir_cosim::Backend;

/// A module's name after `weir_`, a text in it, what that becomes, and what the error must say.
const FAULTS: [[&str; 4]; 10] = [
    ["inline_queues", "states_current_has_frames || !applying_is_ack", "!applying_is_ack", "m_axis_hold"],
    ["inline_queues", "frame_priority = states_current_priority", "frame_priority = 3'd6", "a frame"],
    ["inline_queues", "decoded_sweeps && states_current_is_overdue", "1'b0", "a frame past hold_limit"],
    ["inline_queues", "&& first_is_repeatable", "", "stale"],
    ["inline_queues", "&& go_back_n", "", "stale"],
    ["inline_flight", "updated_has_asked = applying_asks ||", "updated_has_asked = 1'b1 ||", "report"],
    ["inline_marker", "change - 16'd1", "change", "a frame"],
    ["inline_filter", "&& is_on", "&& !is_on", "the beat passed to the engine"],
    ["queue_memory_reader", "cursor_last || (&cursor_place)", "cursor_last", "the engine's frames"],
    ["queue_memory_reader", "next_cell <= link", "next_cell <= link ^ 15'd1", "a frame"],
];

mod long {
    use super::*;

    #[test]
    #[ignore = "is long"]
    fn each_is_caught() {
        FAULTS.par_iter().for_each(|&[module, right, wrong, subject]| {
            let design = rig::small().edit_verilog(move |text| {
                let is_meant = text.contains(&format!("\nmodule weir_{module} ("));
                assert!(!is_meant || text.contains(right), "{module} lacks {right}");
                if is_meant { text.replace(right, wrong) } else { text.into() }
            });
            let mut errors = (0..12).filter_map(|seed| random::run(&design, Backend::Compiled, seed).err());
            assert!(errors.any(|error| error.to_string().contains(subject)), "{wrong} is not caught by {subject}");
        });
    }
}
