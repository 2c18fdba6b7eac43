//! Blocks that both cores use.

mod axi;
mod axi_lite;
mod bytes;
mod cell_memory;
mod counting;
mod crossing;
mod declare;
mod delay;
mod fifo;
mod free_list;
mod global_pause;
pub(crate) mod icrc;
mod keep_counter;
pub(crate) mod layout;
mod opcodes;
mod optional;
mod parser;
mod pause_timers;
pub(crate) mod prelude;
mod primitives;
mod queue_memory;
mod register_file;
mod rings;
mod round_robin;
mod skid_buffer;
mod table;
pub(crate) mod templates;
#[cfg(test)]
mod tests;
mod wide_multiplier;
mod widths;

pub use axi::{AxiLiteManager, AxiLitePort, RxPort, RxTap, TxPort};
pub(crate) use axi_lite::{Access, AxiLite};
pub(crate) use cell_memory::{CellMemory, Fetch, Stored, Written};
#[doc(hidden)]
pub use counting::Counting;
pub(crate) use counting::counting;
pub use crossing::AxiLiteCrossing;
pub(crate) use declare::{choice, new_block, record, several};
pub(crate) use delay::Delay;
pub(crate) use fifo::{Fifo, LUT_DEPTH};
pub(crate) use free_list::FreeList;
pub(crate) use global_pause::GlobalPause;
pub(crate) use keep_counter::KeepCounter;
pub(crate) use opcodes::OpcodeDecoder;
pub(crate) use optional::{Inner, Optional};
pub(crate) use parser::{Beat, Datagram, IP_END_BITS, Integrity, Kind, NoticeBody, Parser, Pause, Summary};
pub(crate) use pause_timers::PauseTimers;
pub(crate) use primitives::{LutRam, Multiplier, Ram};
pub(crate) use queue_memory::QueueMemory;
pub(crate) use register_file::{Described, File, Limits, register_file};
pub(crate) use rings::Rings;
pub(crate) use round_robin::RoundRobin;
pub(crate) use skid_buffer::SkidBuffer;
pub(crate) use table::{Clear, Clearer, Table};
pub(crate) use wide_multiplier::WideMultiplier;
