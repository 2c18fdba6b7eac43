//! The NIC's ports towards the transport. All are AXI4-Stream; bytes are payload bytes.

use crate::common::prelude::*;

/// The transport has more to send.
#[derive(LogicInterface, FieldDocs, Default)]
#[non_exhaustive]
pub struct DoorbellPort {
    /// There is a doorbell.
    pub tvalid: Signal<In, bool>,
    /// The NIC takes it.
    pub tready: Signal<Out, bool>,
    /// The QP.
    pub tid: Signal<In, Qp>,
    /// The bytes added.
    pub tdata: Signal<In, Bytes>,
    /// They are READ responses.
    pub tuser: Signal<In, bool>,
}

/// The transport tells what became of bytes that were granted.
#[derive(LogicInterface, FieldDocs, Default)]
#[non_exhaustive]
pub struct ReportPort {
    /// There is a report.
    pub tvalid: Signal<In, bool>,
    /// The NIC takes it.
    pub tready: Signal<Out, bool>,
    /// The QP.
    pub tid: Signal<In, Qp>,
    /// The bytes.
    pub tdata: Signal<In, Bytes>,
    /// Bit 0: they are READ responses. Bits 4:1: the kind, from 0: acked, rewind, timeout, reset, unused, cancel, void,
    /// gap, expect.
    pub tuser: Signal<In, Bits<5>>,
}

/// The transport may send one packet.
#[derive(LogicInterface, FieldDocs, Default)]
#[non_exhaustive]
pub struct GrantPort {
    /// There is a grant.
    pub tvalid: Signal<Out, bool>,
    /// The transport takes it.
    pub tready: Signal<In, bool>,
    /// The QP.
    pub tid: Signal<Out, Qp>,
    /// The allowance.
    pub tdata: Signal<Out, Bits<16>>,
    /// Bit 0: it is for a READ response. Bits 3:1: the QP's priority. Bit 4: flips at each reset of the QP.
    /// Bits 9:5: the advised timeout, which is 4.096 us times two to this power, or 0 for none.
    pub tuser: Signal<Out, Bits<10>>,
}

/// Frames from the transport, which may have gaps.
#[derive(LogicInterface, FieldDocs, Default)]
#[non_exhaustive]
pub struct FramePort {
    /// There is a beat.
    pub tvalid: Signal<In, bool>,
    /// The NIC takes it.
    pub tready: Signal<Out, bool>,
    /// Its bytes.
    pub tdata: Signal<In, Data>,
    /// Which of them belong to the frame.
    pub tkeep: Signal<In, Keep>,
    /// It ends the frame.
    pub tlast: Signal<In, bool>,
    /// The QP whose grant the frame answers.
    pub tid: Signal<In, Qp>,
    /// Bit 0, on the last beat: drop the frame. Bits 13:1, on the first: that grant's allowance, or 0 for none.
    pub tuser: Signal<In, Bits<{ 1 + PAYLOAD_BITS }>>,
}
