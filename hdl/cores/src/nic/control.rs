//! The registers, and the loading of QPs.

use super::registers::{
    DartSettings, DcqcnSettings, EnccSettings, LossySettings, NicCounters, NicStatus, NotificationSettings,
    PacerSettings, PortSettings, QpSettings,
};
use super::{Load, Sizing};
use crate::common::{AxiLite, AxiLitePort, File, new_block};
use rust_hdl_core::prelude::*;
use rust_hdl_widgets::prelude::*;
use weir_model::nic::{Algorithms, parameters};

new_block! {
    /// Holds the register files behind the AXI4-Lite port.
    ///
    /// A write of `qp_load` raises `load.valid` for a cycle, and is answered once the pacer, the notification point,
    /// the directory and Dart's receiver have all committed it; the rest of `load` holds until then. No write is taken
    /// while the tables are `clearing`, and no load starts during `hold_loads`.
    pub(super) struct Control(qps: usize, algorithms: Algorithms) {
        pub clock: Signal<In, Clock>,
        pub reset: Signal<In, bool>,
        pub bus: AxiLitePort,
        pub clearing: Signal<In, bool>,
        pub hold_loads: Signal<In, bool>,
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
        pub load: Signal<Out, Load>,
        pub pacer_loaded: Signal<In, bool>,
        pub notification_loaded: Signal<In, bool>,
        pub directory_loaded: Signal<In, bool>,
        pub senders_loaded: Signal<In, bool>,
        axi_lite: AxiLite,
        status_file: File<NicStatus>,
        port_file: File<PortSettings> = File::<PortSettings>::build(&parameters(qps, algorithms)),
        pacer_file: File<PacerSettings>,
        notification_file: File<NotificationSettings>,
        dcqcn_file: File<DcqcnSettings>,
        lossy_file: File<LossySettings>,
        encc_file: File<EnccSettings>,
        dart_file: File<DartSettings>,
        qp_file: File<QpSettings> = File::<QpSettings>::build(&parameters(qps, algorithms)),
        counter_file: File<NicCounters>,
        in_use: DFF<Bits<16>>,
        last_in_use: DFF<Bits<16>>,
        load_waits: DFF<bool>,
        load_starts: DFF<bool>,
        loading: DFF<Load>,
        pacer_owes: DFF<bool>,
        notification_owes: DFF<bool>,
        directory_owes: DFF<bool>,
        senders_owe: DFF<bool>,
        load_is_due: Signal<Local, bool>,
        qp: Signal<Local, QpSettings>,
        algorithm: Signal<Local, Bits<3>>,
        capacity: Constant<Bits<16>> = Constant::new(qps.to_bits()),
        algorithms: Constant<Bits<8>> = Constant::new(algorithms.mask().to_bits()),
    }
}

impl Logic for Control {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            in_use,
            last_in_use,
            load_waits,
            load_starts,
            loading,
            pacer_owes,
            notification_owes,
            directory_owes,
            senders_owe
        );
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
            counter_file
        );
        AxiLitePort::link(&mut self.bus, &mut self.axi_lite.port);
        self.axi_lite.reset.next = self.reset.val();
        self.axi_lite.hold.next = self.clearing.val()
            || self.load_waits.q.val()
            || self.load_starts.q.val()
            || self.pacer_owes.q.val()
            || self.notification_owes.q.val()
            || self.directory_owes.q.val()
            || self.senders_owe.q.val();
        self.axi_lite.read_data.next = self.status_file.read_data.val()
            | self.port_file.read_data.val()
            | self.pacer_file.read_data.val()
            | self.notification_file.read_data.val()
            | self.dcqcn_file.read_data.val()
            | self.lossy_file.read_data.val()
            | self.encc_file.read_data.val()
            | self.dart_file.read_data.val()
            | self.qp_file.read_data.val()
            | self.counter_file.read_data.val();
        self.axi_lite.taken.next = self.port_file.taken.val()
            || self.pacer_file.taken.val()
            || self.notification_file.taken.val()
            || self.dcqcn_file.taken.val()
            || self.lossy_file.taken.val()
            || self.encc_file.taken.val()
            || self.dart_file.taken.val()
            || self.qp_file.taken.val();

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
        self.qp_file.access.next = self.axi_lite.access.val();
        self.staged.next = self.qp_file.values.val();

        self.sizing.next.capacity = self.capacity.val();
        self.sizing.next.last_qp = self.capacity.val() - 1;
        self.sizing.next.in_use = self.in_use.q.val();
        self.sizing.next.last_in_use = self.last_in_use.q.val();
        self.last_in_use.d.next = 0.into();
        if self.in_use.q.val().any() {
            self.last_in_use.d.next = (self.in_use.q.val() - 1) & (self.capacity.val() - 1);
        }
        self.in_use.d.next = self.capacity.val();
        if bit_cast::<16, 15>(self.port_file.values.val().qp_count) < self.capacity.val() {
            self.in_use.d.next = bit_cast::<16, 15>(self.port_file.values.val().qp_count);
        }

        self.qp.next = self.qp_file.values.val();
        self.algorithm.next = 0.into();
        if self.qp.val().qp_mtu.any() {
            self.algorithm.next = self.qp.val().qp_algorithm;
            // Notices and counts are IPv4's alone, so DCQCN is what is left of ENCC and Dart.
            if self.qp.val().qp_ipv6.any() && (self.qp.val().qp_algorithm & 6) == 4 {
                self.algorithm.next = 3.into();
            }
        }
        if !self.algorithms.val().get_bit(self.algorithm.val().index()) {
            self.algorithm.next = 0.into();
        }
        self.load.next = self.loading.q.val();
        self.load_is_due.next = self.load_waits.q.val() || self.qp_file.written.val().qp_load;
        self.load_waits.d.next = self.load_is_due.val() && self.hold_loads.val();
        self.load_starts.d.next = self.load_is_due.val() && !self.hold_loads.val();
        self.loading.d.next.valid = false;
        if self.load_starts.q.val() && self.qp.val().qp_load < self.capacity.val() {
            self.loading.d.next.valid = true;
            self.loading.d.next.qp = self.qp.val().qp_load;
            self.loading.d.next.open = self.algorithm.val().any();
            self.loading.d.next.dcqcn =
                self.algorithm.val() == 3 || self.algorithm.val() == 4 || self.algorithm.val() == 5;
            self.loading.d.next.encc = self.algorithm.val() == 4;
            self.loading.d.next.dart = self.algorithm.val() == 5;
            self.loading.d.next.limited = self.algorithm.val() == 4 || self.algorithm.val() == 5;
            self.loading.d.next.peer_index = self.qp.val().qp_peer_index;
            self.loading.d.next.rate = self.qp.val().qp_rate;
            if self.qp.val().qp_algorithm == 1 || !self.qp.val().qp_rate.any() {
                self.loading.d.next.rate = bit_cast::<20, 17>(self.port_file.values.val().line_rate);
            }
            self.loading.d.next.window = self.qp.val().qp_window;
            self.loading.d.next.mtu = self.qp.val().qp_mtu;
            self.loading.d.next.priority = self.qp.val().qp_priority;
            self.pacer_owes.d.next = true;
            self.notification_owes.d.next = true;
            self.directory_owes.d.next = true;
            self.senders_owe.d.next = true;
        }
        if self.senders_loaded.val() || self.reset.val() {
            self.senders_owe.d.next = false;
        }
        if self.directory_loaded.val() || self.reset.val() {
            self.directory_owes.d.next = false;
        }
        if self.pacer_loaded.val() || self.reset.val() {
            self.pacer_owes.d.next = false;
        }
        if self.notification_loaded.val() || self.reset.val() {
            self.notification_owes.d.next = false;
        }
        if self.reset.val() {
            self.load_waits.d.next = false;
            self.load_starts.d.next = false;
            self.loading.d.next.valid = false;
        }
    }
}
