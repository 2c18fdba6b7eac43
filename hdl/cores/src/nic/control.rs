//! The registers.

use super::algorithm::{AlgorithmDecoder, QpAlgorithm};
use super::registers::{
    DcqcnSettings, LossySettings, NicCounters, NicStatus, NotificationSettings, PacerSettings, PortSettings,
    QpCommands, QpSettings,
};
use super::{Command, Sizing};
use crate::common::prelude::*;
use crate::common::{Access, AxiLite, AxiLitePort, File, new_block};
use weir_law::Algorithms;

new_block! {
    /// Holds the register files that all algorithms share, and serves the AXI4-Lite port.
    ///
    /// A write that names a QP gives a `command` for a cycle. No write is taken or answered during `hold`.
    pub(super) struct Control(qps: usize, algorithms: &Algorithms) {
        /// The clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high.
        pub reset: Signal<In, bool>,
        /// The bus.
        pub bus: AxiLitePort,
        /// Writes wait.
        pub hold: Signal<In, bool>,
        /// For the register files that algorithms have of their own.
        pub access: Signal<Out, Access>,
        /// Their answers, joined by OR.
        pub read_data: Signal<In, Register>,
        /// One of them has taken a write.
        pub taken: Signal<In, bool>,
        /// What the status registers read.
        pub status: Signal<In, NicStatus>,
        /// A pulse for each counter that goes up.
        pub events: Signal<In, NicCounters>,
        /// The port's registers.
        pub port: Signal<Out, PortSettings>,
        /// The pacer's registers.
        pub pacer: Signal<Out, PacerSettings>,
        /// The notification point's registers.
        pub notification: Signal<Out, NotificationSettings>,
        /// DCQCN's registers.
        pub dcqcn: Signal<Out, DcqcnSettings>,
        /// One of those is being written.
        pub dcqcn_written: Signal<Out, bool>,
        /// The registers for a fabric that loses packets.
        pub lossy: Signal<Out, LossySettings>,
        /// The registers that are staged for the next load.
        pub staged: Signal<Out, QpSettings>,
        /// What the staged `qp_algorithm` turns on.
        pub algorithm: Signal<Out, QpAlgorithm>,
        /// It starts at the line rate, and not at `qp_rate`.
        pub at_line_rate: Signal<Out, bool>,
        /// How many QPs there are, and are in use.
        pub sizing: Signal<Out, Sizing>,
        /// A write that names a QP.
        pub command: Signal<Out, Command>,
        axi_lite: AxiLite,
        decoder: AlgorithmDecoder = AlgorithmDecoder::build(algorithms),
        status_file: File<NicStatus>,
        port_file: File<PortSettings> = File::<PortSettings>::build(&algorithms.parameters(qps)),
        pacer_file: File<PacerSettings> = File::<PacerSettings>::build(&algorithms.parameters(qps)),
        notification_file: File<NotificationSettings>,
        dcqcn_file: File<DcqcnSettings>,
        lossy_file: File<LossySettings>,
        qp_file: File<QpSettings> = File::<QpSettings>::build(&algorithms.parameters(qps)),
        command_file: File<QpCommands> = File::<QpCommands>::build(&algorithms.parameters(qps)),
        counter_file: File<NicCounters>,
        in_use: DFF<Qp>,
        last_in_use: DFF<Qp>,
        capacity: Constant<Qp> = Constant::new(qps.to_bits()),
    }
}

#[kernel]
impl Logic for Control {
    fn update(&mut self) {
        dff_setup!(self, clock, in_use, last_in_use);
        clock!(
            self,
            clock,
            axi_lite,
            status_file,
            port_file,
            pacer_file,
            notification_file,
            dcqcn_file,
            lossy_file,
            qp_file,
            command_file,
            counter_file
        );
        let capacity = self.capacity.val();

        AxiLitePort::link(&mut self.bus, &mut self.axi_lite.port);
        self.axi_lite.reset.next = self.reset.val();
        self.axi_lite.hold.next = self.hold.val();
        self.axi_lite.read_data.next = self.status_file.read_data.val()
            | self.port_file.read_data.val()
            | self.pacer_file.read_data.val()
            | self.notification_file.read_data.val()
            | self.dcqcn_file.read_data.val()
            | self.lossy_file.read_data.val()
            | self.read_data.val()
            | self.qp_file.read_data.val()
            | self.command_file.read_data.val()
            | self.counter_file.read_data.val();
        self.axi_lite.taken.next = self.port_file.taken.val()
            || self.pacer_file.taken.val()
            || self.notification_file.taken.val()
            || self.dcqcn_file.taken.val()
            || self.lossy_file.taken.val()
            || self.taken.val()
            || self.qp_file.taken.val()
            || self.command_file.taken.val();

        self.access.next = self.axi_lite.access.val();
        self.decoder.staged.next = self.qp_file.values.val();
        self.algorithm.next = self.decoder.algorithm.val();
        self.at_line_rate.next = self.decoder.at_line_rate.val();

        self.status_file.access.next = self.axi_lite.access.val();
        self.status_file.values.next = self.status.val();
        self.counter_file.reset.next = self.reset.val();
        self.counter_file.access.next = self.axi_lite.access.val();
        self.counter_file.events.next = self.events.val();
        self.port_file.reset.next = self.reset.val();
        self.port_file.access.next = self.axi_lite.access.val();
        self.port.next = self.port_file.values.val();
        self.pacer_file.reset.next = self.reset.val();
        self.pacer_file.access.next = self.axi_lite.access.val();
        self.pacer.next = self.pacer_file.values.val();
        self.notification_file.reset.next = self.reset.val();
        self.notification_file.access.next = self.axi_lite.access.val();
        self.notification.next = self.notification_file.values.val();
        self.dcqcn_file.reset.next = self.reset.val();
        self.dcqcn_file.access.next = self.axi_lite.access.val();
        self.dcqcn.next = self.dcqcn_file.values.val();
        self.dcqcn_written.next = self.dcqcn_file.is_written.val();
        self.lossy_file.reset.next = self.reset.val();
        self.lossy_file.access.next = self.axi_lite.access.val();
        self.lossy.next = self.lossy_file.values.val();
        self.qp_file.reset.next = self.reset.val();
        self.qp_file.access.next = self.axi_lite.access.val();
        self.staged.next = self.qp_file.values.val();
        self.command_file.reset.next = self.reset.val();
        self.command_file.access.next = self.axi_lite.access.val();

        self.sizing.next.capacity = capacity;
        self.sizing.next.last_qp = capacity - 1;
        self.sizing.next.in_use = self.in_use.q.val();
        self.sizing.next.last_in_use = self.last_in_use.q.val();
        self.last_in_use.d.next = 0.into();
        if self.in_use.q.val().any() {
            self.last_in_use.d.next = (self.in_use.q.val() - 1) & (capacity - 1);
        }
        self.in_use.d.next = bit_cast::<QP_BITS, _>(self.port_file.values.val().qp_count);

        self.command.next.qp = bit_cast::<QP_BITS, _>(self.axi_lite.access.val().data) & (capacity - 1);
        self.command.next.loads = self.qp_file.written.val().qp_load;
        self.command.next.updates = self.command_file.written.val().qp_update;
        self.command.next.flushes = self.command_file.written.val().qp_flush;
        self.command.next.watches = self.port_file.written.val().watch_qp;
    }
}
