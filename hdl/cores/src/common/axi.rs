//! The cores' standard ports.
//!
//! A stream carries Ethernet frames without FCS. Byte 0 is the low byte of `tdata`. `tkeep` is all ones before the last
//! beat, and there counts from bit 0 without a hole.

use rust_hdl_core::prelude::*;

/// Frames from a MAC, which cannot be held up.
#[derive(LogicInterface, FieldDocs, Default)]
#[non_exhaustive]
pub struct RxPort {
    /// There is a beat.
    pub tvalid: Signal<In, bool>,
    /// Its bytes.
    pub tdata: Signal<In, Bits<512>>,
    /// Which of them belong to the frame.
    pub tkeep: Signal<In, Bits<64>>,
    /// It ends the frame.
    pub tlast: Signal<In, bool>,
    /// On the last beat: the frame is bad.
    pub tuser: Signal<In, bool>,
}

/// Frames from a MAC, passed on.
#[derive(LogicInterface, FieldDocs, Default)]
#[non_exhaustive]
pub struct RxTap {
    /// There is a beat.
    pub tvalid: Signal<Out, bool>,
    /// Its bytes.
    pub tdata: Signal<Out, Bits<512>>,
    /// Which of them belong to the frame.
    pub tkeep: Signal<Out, Bits<64>>,
    /// It ends the frame.
    pub tlast: Signal<Out, bool>,
    /// On the last beat: the frame is bad.
    pub tuser: Signal<Out, bool>,
}

/// Frames to a MAC, with no gap inside a frame.
#[derive(LogicInterface, FieldDocs, Default)]
#[non_exhaustive]
pub struct TxPort {
    /// There is a beat.
    pub tvalid: Signal<Out, bool>,
    /// The MAC takes it.
    pub tready: Signal<In, bool>,
    /// Its bytes.
    pub tdata: Signal<Out, Bits<512>>,
    /// Which of them belong to the frame.
    pub tkeep: Signal<Out, Bits<64>>,
    /// It ends the frame.
    pub tlast: Signal<Out, bool>,
}

/// An AXI4-Lite subordinate with 32-bit data. The signals are the standard's.
#[derive(LogicInterface, FieldDocs, Default)]
#[non_exhaustive]
pub struct AxiLitePort {
    pub awaddr: Signal<In, Bits<20>>,
    pub awvalid: Signal<In, bool>,
    pub awready: Signal<Out, bool>,
    pub wdata: Signal<In, Bits<32>>,
    pub wstrb: Signal<In, Bits<4>>,
    pub wvalid: Signal<In, bool>,
    pub wready: Signal<Out, bool>,
    pub bresp: Signal<Out, Bits<2>>,
    pub bvalid: Signal<Out, bool>,
    pub bready: Signal<In, bool>,
    pub araddr: Signal<In, Bits<20>>,
    pub arvalid: Signal<In, bool>,
    pub arready: Signal<Out, bool>,
    pub rdata: Signal<Out, Bits<32>>,
    pub rresp: Signal<Out, Bits<2>>,
    pub rvalid: Signal<Out, bool>,
    pub rready: Signal<In, bool>,
}

/// The other end of an [`AxiLitePort`].
#[derive(LogicInterface, FieldDocs, Default)]
#[non_exhaustive]
pub struct AxiLiteManager {
    pub awaddr: Signal<Out, Bits<20>>,
    pub awvalid: Signal<Out, bool>,
    pub awready: Signal<In, bool>,
    pub wdata: Signal<Out, Bits<32>>,
    pub wstrb: Signal<Out, Bits<4>>,
    pub wvalid: Signal<Out, bool>,
    pub wready: Signal<In, bool>,
    pub bresp: Signal<In, Bits<2>>,
    pub bvalid: Signal<In, bool>,
    pub bready: Signal<Out, bool>,
    pub araddr: Signal<Out, Bits<20>>,
    pub arvalid: Signal<Out, bool>,
    pub arready: Signal<In, bool>,
    pub rdata: Signal<In, Bits<32>>,
    pub rresp: Signal<In, Bits<2>>,
    pub rvalid: Signal<In, bool>,
    pub rready: Signal<Out, bool>,
}
