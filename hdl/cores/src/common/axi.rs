//! The cores' standard ports.
//!
//! A stream carries Ethernet frames without FCS. Byte 0 is the low byte of `tdata`. `tkeep` is all ones before the last
//! beat, and there counts from bit 0 without a hole.

use super::prelude::*;

/// Frames from a MAC, which cannot be held up.
#[derive(LogicInterface, FieldDocs, Default)]
#[non_exhaustive]
pub struct RxPort {
    /// There is a beat.
    pub tvalid: Signal<In, bool>,
    /// Its bytes.
    pub tdata: Signal<In, Data>,
    /// Which of them belong to the frame.
    pub tkeep: Signal<In, Keep>,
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
    pub tdata: Signal<Out, Data>,
    /// Which of them belong to the frame.
    pub tkeep: Signal<Out, Keep>,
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
    pub tdata: Signal<Out, Data>,
    /// Which of them belong to the frame.
    pub tkeep: Signal<Out, Keep>,
    /// It ends the frame.
    pub tlast: Signal<Out, bool>,
}

/// An AXI4-Lite subordinate with 32-bit data.
#[derive(LogicInterface, FieldDocs, Default)]
#[non_exhaustive]
pub struct AxiLitePort {
    /// A write's byte address.
    pub awaddr: Signal<In, Address>,
    /// That address is offered.
    pub awvalid: Signal<In, bool>,
    /// It is taken.
    pub awready: Signal<Out, bool>,
    /// A write's data.
    pub wdata: Signal<In, Register>,
    /// Which of its bytes count. A register takes only all four.
    pub wstrb: Signal<In, Bits<4>>,
    /// That data is offered.
    pub wvalid: Signal<In, bool>,
    /// It is taken.
    pub wready: Signal<Out, bool>,
    /// A write's response: 0 for OKAY, 2 for SLVERR.
    pub bresp: Signal<Out, Bits<2>>,
    /// That response is offered.
    pub bvalid: Signal<Out, bool>,
    /// It is taken.
    pub bready: Signal<In, bool>,
    /// A read's byte address.
    pub araddr: Signal<In, Address>,
    /// That address is offered.
    pub arvalid: Signal<In, bool>,
    /// It is taken.
    pub arready: Signal<Out, bool>,
    /// What was read.
    pub rdata: Signal<Out, Register>,
    /// A read's response.
    pub rresp: Signal<Out, Bits<2>>,
    /// Those two are offered.
    pub rvalid: Signal<Out, bool>,
    /// They are taken.
    pub rready: Signal<In, bool>,
}

/// The other end of an [`AxiLitePort`].
#[derive(LogicInterface, FieldDocs, Default)]
#[non_exhaustive]
pub struct AxiLiteManager {
    /// A write's byte address.
    pub awaddr: Signal<Out, Address>,
    /// That address is offered.
    pub awvalid: Signal<Out, bool>,
    /// It is taken.
    pub awready: Signal<In, bool>,
    /// A write's data.
    pub wdata: Signal<Out, Register>,
    /// Which of its bytes count. A register takes only all four.
    pub wstrb: Signal<Out, Bits<4>>,
    /// That data is offered.
    pub wvalid: Signal<Out, bool>,
    /// It is taken.
    pub wready: Signal<In, bool>,
    /// A write's response: 0 for OKAY, 2 for SLVERR.
    pub bresp: Signal<In, Bits<2>>,
    /// That response is offered.
    pub bvalid: Signal<In, bool>,
    /// It is taken.
    pub bready: Signal<Out, bool>,
    /// A read's byte address.
    pub araddr: Signal<Out, Address>,
    /// That address is offered.
    pub arvalid: Signal<Out, bool>,
    /// It is taken.
    pub arready: Signal<In, bool>,
    /// What was read.
    pub rdata: Signal<In, Register>,
    /// A read's response.
    pub rresp: Signal<In, Bits<2>>,
    /// Those two are offered.
    pub rvalid: Signal<In, bool>,
    /// They are taken.
    pub rready: Signal<Out, bool>,
}
