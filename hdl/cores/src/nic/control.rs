//! The registers.

use super::registers::{
    DartSettings, DcqcnSettings, EnccSettings, LossySettings, NicCounters, NicStatus, NotificationSettings,
    PacerSettings, PortSettings, QpCommands, QpSettings,
};
use super::{Command, Sizing};
use crate::common::{Access, AxiLite, AxiLitePort, File, new_block};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_model::nic::{Algorithm, Algorithms, address_of, parameters};

new_block! {
    /// Holds the register files behind the AXI4-Lite port.
    ///
    /// A write that names a QP gives a `command` for a cycle. No write is taken or answered during `hold`.
    pub(super) struct Control(qps: usize, algorithms: Algorithms) {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub bus: AxiLitePort,
        pub hold: Signal<In, bool>,
        pub status: Signal<In, NicStatus>,
        pub events: Signal<In, NicCounters>,
        pub port: Signal<Out, PortSettings>,
        pub pacer: Signal<Out, PacerSettings>,
        pub notification: Signal<Out, NotificationSettings>,
        pub dcqcn: Signal<Out, DcqcnSettings>,
        pub dcqcn_written: Signal<Out, bool>,
        pub lossy: Signal<Out, LossySettings>,
        pub encc: Signal<Out, EnccSettings>,
        pub dart: Signal<Out, DartSettings>,
        pub staged: Signal<Out, QpSettings>,
        pub sizing: Signal<Out, Sizing>,
        pub command: Signal<Out, Command>,
        axi_lite: AxiLite,
        status_file: File<NicStatus>,
        port_file: File<PortSettings> = File::<PortSettings>::build(&parameters(qps, algorithms)),
        pacer_file: File<PacerSettings> = File::<PacerSettings>::build(&parameters(qps, algorithms)),
        notification_file: File<NotificationSettings>,
        dcqcn_file: File<DcqcnSettings>,
        lossy_file: File<LossySettings>,
        encc_file: File<EnccSettings>,
        dart_file: File<DartSettings>,
        qp_file: File<QpSettings> = File::<QpSettings>::build(&parameters(qps, algorithms)),
        command_file: File<QpCommands> = File::<QpCommands>::build(&parameters(qps, algorithms)),
        counter_file: File<NicCounters>,
        in_use: DFF<Bits<16>>,
        last_in_use: DFF<Bits<16>>,
        qp_access: Signal<Local, Access>,
        capacity: Constant<Bits<16>> = Constant::new(qps.to_bits()),
        lacks_dcqcn: Constant<bool> = Constant::new(!algorithms.has(Algorithm::Dcqcn)),
        qp_load: Constant<Bits<20>> = Constant::new(address_of("qp_load").to_bits()),
        qp_update: Constant<Bits<20>> = Constant::new(address_of("qp_update").to_bits()),
    }
}

impl Logic for Control {
    #[hdl_gen]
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
            encc_file,
            dart_file,
            qp_file,
            command_file,
            counter_file
        );
        AxiLitePort::link(&mut self.bus, &mut self.axi_lite.port);
        self.axi_lite.reset.next = self.reset.val();
        self.axi_lite.hold.next = self.hold.val();
        self.axi_lite.read_data.next = self.status_file.read_data.val()
            | self.port_file.read_data.val()
            | self.pacer_file.read_data.val()
            | self.notification_file.read_data.val()
            | self.dcqcn_file.read_data.val()
            | self.lossy_file.read_data.val()
            | self.encc_file.read_data.val()
            | self.dart_file.read_data.val()
            | self.qp_file.read_data.val()
            | self.command_file.read_data.val()
            | self.counter_file.read_data.val();
        self.axi_lite.taken.next = self.port_file.taken.val()
            || self.pacer_file.taken.val()
            || self.notification_file.taken.val()
            || self.dcqcn_file.taken.val()
            || self.lossy_file.taken.val()
            || self.encc_file.taken.val()
            || self.dart_file.taken.val()
            || self.qp_file.taken.val()
            || self.command_file.taken.val();

        // Over IPv6, ENCC and Dart stand for DCQCN. Without that, no file takes the write that would start them.
        self.qp_access.next = self.axi_lite.access.val();
        if self.lacks_dcqcn.val()
            && self.qp_file.values.val().qp_ipv6.any()
            && self.qp_file.values.val().qp_mtu.any()
            && (self.qp_file.values.val().qp_algorithm & 6) == 4
            && (self.axi_lite.access.val().address == self.qp_load.val()
                || self.axi_lite.access.val().address == self.qp_update.val())
        {
            self.qp_access.next.writes_next = false;
        }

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
        self.encc_file.reset.next = self.reset.val();
        self.encc_file.access.next = self.axi_lite.access.val();
        self.encc.next = self.encc_file.values.val();
        self.dart_file.reset.next = self.reset.val();
        self.dart_file.access.next = self.axi_lite.access.val();
        self.dart.next = self.dart_file.values.val();
        self.qp_file.reset.next = self.reset.val();
        self.qp_file.access.next = self.qp_access.val();
        self.staged.next = self.qp_file.values.val();
        self.command_file.reset.next = self.reset.val();
        self.command_file.access.next = self.qp_access.val();

        self.sizing.next.capacity = self.capacity.val();
        self.sizing.next.last_qp = self.capacity.val() - 1;
        self.sizing.next.in_use = self.in_use.q.val();
        self.sizing.next.last_in_use = self.last_in_use.q.val();
        self.last_in_use.d.next = 0.into();
        if self.in_use.q.val().any() {
            self.last_in_use.d.next = (self.in_use.q.val() - 1) & (self.capacity.val() - 1);
        }
        self.in_use.d.next = bit_cast::<16, 15>(self.port_file.values.val().qp_count);

        self.command.next.qp = bit_cast::<16, 32>(self.axi_lite.access.val().data) & (self.capacity.val() - 1);
        self.command.next.loads = self.qp_file.written.val().qp_load;
        self.command.next.updates = self.command_file.written.val().qp_update;
        self.command.next.flushes = self.command_file.written.val().qp_flush;
        self.command.next.watches = self.port_file.written.val().watch_qp;
    }
}
