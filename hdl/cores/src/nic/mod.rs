//! `weir_nic`: congestion control between a RoCE transport and a MAC.
//!
//! ```text
//!                          +--> Dart's receiver ------+
//!                          |         v                v
//! MAC rx --> parser --> receiver --> notification --> control builder ---------+
//!              |           |                                                   v
//!              |           +--> reaction --> pacer --> grants     lanes --> merge --> MAC tx
//!              |           |         ^        ^ ^         |         ^          ^
//!              |      directory --> shell ----+ |         |         |          |
//!              |          doorbells, reports ---+ transport --> intake         |
//!              +--> pause timers ---------------+------------------------------+
//! ```

mod algorithm;
mod contexts;
mod control;
mod counters;
mod dart;
mod directory;
mod effective_rate;
mod icrc;
mod ipv6;
mod loader;
mod notice;
mod notification;
mod pacer;
mod peer_check;
mod ports;
mod reaction;
mod receiver;
mod records;
mod registers;
mod reth;
mod shell;
mod source_check;
mod sweep;
mod timebase;
mod transmit;
mod wrapper;

pub use dart::{Congestion, SendersCommit, SendersEvent};
pub use directory::DirectoryCommit;
pub use notification::{NotificationCommit, NotificationEvent};
pub use pacer::{PacerCommit, PacerEvent};
pub use ports::{DoorbellPort, FramePort, GrantPort, ReportPort};
pub use reaction::{LawCommit, LawEvent};
pub use receiver::{Fate, FrameCommit};
pub use records::ShellEvent;
pub use shell::{EventCommit, LimitsCommit, merging_delay};

pub(crate) use directory::Directory;
pub(crate) use records::Sizing;
pub(crate) use sweep::Sweep;
pub(crate) use transmit::{Handover, Word};
pub(crate) use wrapper::{FromWrapper, Packet, QpChange};

use crate::common::prelude::*;
use crate::common::{
    AxiLitePort, Clearer, Inner, Optional, Parser, PauseTimers, RxPort, RxTap, TxPort, counting, new_block,
};
use contexts::Contexts;
use control::Control;
use counters::CounterEvents;
use dart::{DartReceiver, DartRegisters};
use directory::{Listing, Numbers, PeerHash};
use effective_rate::EffectiveRate;
use loader::Loader;
use notification::Notification;
use pacer::Pacer;
use peer_check::PeerCheck;
use reaction::Reaction;
use receiver::Receiver;
use records::{Arrival, Command, Count, Excuse, ForQp, Happening, Limit, Load, Part, QpSetup};
use shell::{ParameterFile, Shell};
use timebase::Timebase;
use transmit::{ControlBuilder, FrameIntake, Lanes, Merge};
use weir_law::{Algorithms, Kind};
use weir_model::inline::{self, Attach};
use weir_model::nic::{Algorithm, MAX_QPS};
use wrapper::ToWrapper;

/// The number of QPs in the default export.
pub const DEFAULT_QPS: usize = 1024;

/// A number of QPs that the core cannot be built with.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a NIC holds a power of two from 64 to {MAX_QPS} QPs, not {0}")]
pub struct BadQpCount(usize);

/// Whether anything needs the QP of a received frame.
fn finds_qps(algorithms: &Algorithms, attach: Attach) -> bool {
    attach == Attach::Inline || algorithms.hear_frames()
}

new_block! {
    /// The NIC core. Its manual page gives the rules and latencies of each port.
    ///
    /// | From | To | Cycles |
    /// |---|---|---|
    /// | A frame's last beat | `commit_frame` | 9 |
    /// | A data frame's last beat | its request on `commit_senders` | 17 |
    /// | A notice's or a count's last beat | its event on `commit_event` | 15 or 16 |
    /// | A count on `commit_senders`, or the end of the one before | its first beat, on an idle port | at most 50, and up to 8 more with IPv6 |
    pub struct Nic(qps: usize, algorithms: &Algorithms, attach: Attach) {
        /// The one clock.
        pub clock: Signal<In, Clock>,
        /// Synchronous and active high. It takes effect a cycle late.
        pub reset: Signal<In, bool>,
        /// The registers.
        pub s_axil: AxiLitePort,
        /// Frames from the MAC.
        pub s_axis_rx: RxPort,
        /// The same frames, one cycle later, for the transport.
        pub m_axis_rx: RxTap,
        /// Frames from the transport.
        pub s_axis_tx: FramePort,
        /// Frames to the MAC.
        pub m_axis_tx: TxPort,
        /// Doorbells from the transport.
        pub s_axis_doorbell: DoorbellPort,
        /// Reports from the transport.
        pub s_axis_report: ReportPort,
        /// Grants to the transport.
        pub m_axis_grant: GrantPort,
        /// The priorities that the MAC says are paused.
        pub pause_req: Signal<In, Priorities>,
        /// The priorities whose next frame will not stall `s_axis_tx`.
        pub tx_room: Signal<Out, Priorities>,
        /// What became of each received frame.
        pub commit_frame: Signal<Out, FrameCommit>,
        /// What the notification point did.
        pub commit_notification: Signal<Out, NotificationCommit>,
        /// What the reaction point did.
        pub commit_law: Signal<Out, LawCommit>,
        /// What the directory did.
        pub commit_directory: Signal<Out, DirectoryCommit>,
        /// What the table of local QP numbers did.
        pub commit_numbers: Signal<Out, DirectoryCommit>,
        /// The event that the laws' shell took.
        pub commit_event: Signal<Out, EventCommit>,
        /// What a law made of a QP's events.
        pub commit_limits: Signal<Out, LimitsCommit>,
        /// The state of Dart's receiver.
        pub commit_congestion: Signal<Out, Congestion>,
        /// What that did with its set of senders.
        pub commit_senders: Signal<Out, SendersCommit>,
        /// What the pacer did.
        pub commit_pacer: Signal<Out, PacerCommit>,
        /// For the in-line core.
        pub(crate) to_wrapper: Inner<Out, ToWrapper> = Inner::new(attach == Attach::Inline),
        /// From that core.
        pub(crate) from_wrapper: Inner<In, FromWrapper> = Inner::new(attach == Attach::Inline),
        control: Control = Control::build(qps, algorithms),
        law_registers: ParameterFile = ParameterFile::of(algorithms),
        dart_registers: DartRegisters,
        loader: Loader,
        contexts: Contexts = Contexts::build(qps),
        clearer: Clearer = Clearer::build(qps),
        receive_clearer: Clearer = Clearer::build(qps),
        timebase: Timebase = Timebase::build(),
        /// The same time, where the pacer is.
        pacer_timebase: Timebase = Timebase::build(),
        parser: Parser = Parser::build(false),
        pause_timers: PauseTimers,
        receiver: Receiver = Receiver::build(qps, finds_qps(algorithms, attach), algorithms.has_directory()),
        numbers: Optional<Numbers> = Optional::new(finds_qps(algorithms, attach), Numbers::build(qps)),
        notification: Optional<Notification> =
            Optional::new(algorithms.sends_cnps(), Notification::build(qps)),
        reaction: Reaction = Reaction::build(qps, algorithms.has(Algorithm::Dcqcn), finds_qps(algorithms, attach)),
        directory: Optional<Directory> = Optional::new(algorithms.has_directory(), Directory::build(qps)),
        peer_hash: Optional<PeerHash> =
            Optional::new(algorithms.has_directory() || attach == Attach::Inline, PeerHash::build()),
        peer_check: Optional<PeerCheck> = Optional::new(algorithms.has_directory(), PeerCheck::build()),
        shell: Optional<Shell> = Optional::new(algorithms.has_laws(), Shell::of(qps, algorithms)),
        dart: Optional<DartReceiver> = Optional::new(algorithms.hear(Kind::Count), DartReceiver::build(qps)),
        pacer: Pacer = Pacer::build(qps, algorithms, attach),
        effective_rate: EffectiveRate = EffectiveRate::build(qps, algorithms.has_laws()),
        control_builder: Optional<ControlBuilder> = Optional::new(
            algorithms.sends_cnps() || algorithms.hear(Kind::Count),
            ControlBuilder::build(),
        ),
        frame_intake: Optional<FrameIntake> = Optional::new(attach == Attach::Grants, FrameIntake::build(qps)),
        lanes: Optional<Lanes> = Optional::new(attach == Attach::Grants, Lanes::build()),
        merge: Merge,
        counters: CounterEvents = CounterEvents::build(),
        /// It is set at power-up, since `reset` may have ended before the clock began.
        in_reset: DFFWithInit<bool> = DFFWithInit::new(true),
        /// Copies of that for the large blocks, since one register could not reach them all within a cycle.
        clearer_reset: DFFWithInit<bool> = DFFWithInit::new(true),
        receive_reset: DFFWithInit<bool> = DFFWithInit::new(true),
        dart_reset: DFFWithInit<bool> = DFFWithInit::new(true),
        dcqcn_reset: DFFWithInit<bool> = DFFWithInit::new(true),
        shell_reset: DFFWithInit<bool> = DFFWithInit::new(true),
        pacer_reset: DFFWithInit<bool> = DFFWithInit::new(true),
        paused: DFF<Priorities>,
        /// A PAUSE frame holds the whole link, the control priority too.
        link_is_paused: DFF<bool>,
        /// What the pacer takes a packet's headers and gap to be.
        overhead: Signal<Local, Overhead>,
        /// The QP that is being loaded, for the directory and for the wrapper's.
        listing: Signal<Local, Listing>,
        is_inline: Constant<bool> = Constant::new(attach == Attach::Inline),
        identity: Constant<Register> =
            Constant::new(if attach == Attach::Inline { inline::IDENTITY } else { weir_model::nic::IDENTITY }.to_bits()),
        algorithms: Constant<Laws> = Constant::new(algorithms.mask().to_bits()),
        lacks_cnps: Constant<bool> = Constant::new(!algorithms.sends_cnps()),
        lacks_dart: Constant<bool> = Constant::new(!algorithms.hear(Kind::Count)),
        lacks_directory: Constant<bool> = Constant::new(!algorithms.has_directory()),
        lacks_numbers: Constant<bool> = Constant::new(!finds_qps(algorithms, attach)),
        lacks_laws: Constant<bool> = Constant::new(!algorithms.has_laws()),
    }
}

impl Nic {
    /// Whether a core can be built with room for `qps` QPs.
    pub fn check(qps: usize) -> Result<(), BadQpCount> {
        if qps.is_power_of_two() && (64..=MAX_QPS).contains(&qps) { Ok(()) } else { Err(BadQpCount(qps)) }
    }

    /// A core with room for `qps` QPs, which has logic for `algorithms` alone.
    pub fn with_algorithms(qps: usize, algorithms: Algorithms) -> Result<Self, BadQpCount> {
        Self::check(qps).map(|()| Self::build(qps, &algorithms, Attach::Grants))
    }
}

counting!(Nic: timebase, pacer_timebase, pause_timers, pacer);

#[kernel]
impl Logic for Nic {
    fn update(&mut self) {
        dff_setup!(self, clock, in_reset, clearer_reset, receive_reset, dcqcn_reset, shell_reset, pacer_reset);
        dff_setup!(self, clock, dart_reset, paused, link_is_paused);
        let notification_commit = self.notification.commit.val();
        let reaction_commit = self.reaction.commit.val();
        let limits_commit = self.shell.commit.val();
        let congestion = self.dart.congestion.val();
        let dart_commit = self.dart.commit.val();
        let clear = self.clearer.clear.val();
        let load = self.loader.load.val();
        let now = self.timebase.now.val();
        let wrapper = self.from_wrapper.val();
        let staged = self.control.staged.val();
        let command = self.control.command.val();

        self.in_reset.d.next = self.reset.val();
        self.clearer_reset.d.next = self.reset.val();
        self.receive_reset.d.next = self.reset.val();
        self.dart_reset.d.next = self.reset.val();
        self.dcqcn_reset.d.next = self.reset.val();
        self.shell_reset.d.next = self.reset.val();
        self.pacer_reset.d.next = self.reset.val();
        clock!(self, clock, law_registers, dart_registers, loader, contexts, numbers, effective_rate, receive_clearer);
        clock!(self, clock, control, clearer, timebase, parser, pause_timers, receiver, notification, reaction, pacer);
        clock!(self, clock, pacer_timebase, directory, shell, dart, control_builder, frame_intake, lanes, merge);
        clock!(self, clock, peer_hash, peer_check);
        self.commit_frame.next = self.receiver.commit.val();
        self.commit_notification.next = notification_commit;
        self.commit_law.next = reaction_commit;
        self.commit_directory.next = self.directory.commit.val();
        self.commit_numbers.next = self.numbers.commit.val();
        self.commit_event.next = self.shell.commit_event.val();
        self.commit_limits.next = limits_commit;
        self.commit_congestion.next = congestion;
        self.commit_senders.next = dart_commit;
        self.commit_pacer.next = self.pacer.commit.val();

        AxiLitePort::link(&mut self.s_axil, &mut self.control.bus);
        self.control.reset.next = self.in_reset.q.val();
        self.control.hold.next = clear.active || self.loader.busy.val() || wrapper.hold;
        self.control.status.next.identity = self.identity.val();
        self.control.status.next.qp_capacity = bit_cast::<QP_COUNT_BITS, _>(self.control.sizing.val().capacity);
        self.control.status.next.algorithms = self.algorithms.val();
        self.control.status.next.ready = (!clear.active && !self.reaction.filling.val()).into();
        self.control.status.next.paused = self.paused.q.val();
        self.control.status.next.watch_rate = self.reaction.watched.val().rate;
        self.control.status.next.watch_alpha = self.reaction.watched.val().alpha;
        self.control.status.next.capped = self.pacer.capped.val() | wrapper.capped;
        self.control.status.next.watch_backlog = self.pacer.watched.val().backlog;
        self.control.status.next.watch_responses = self.pacer.watched.val().responses;
        self.control.status.next.watch_in_flight = self.pacer.watched.val().in_flight;
        self.control.status.next.watch_window = self.pacer.watched.val().window;
        self.control.status.next.watch_unanswered = self.pacer.watched_unanswered.val();
        self.control.status.next.watch_effective_rate = self.effective_rate.rate.val();
        self.control.status.next.dart_senders = self.dart.hosts.val();
        self.control.status.next.dart_congestion = 0.into();
        if congestion == Congestion::AtReceiver {
            self.control.status.next.dart_congestion = 1.into();
        } else if congestion == Congestion::InNetwork {
            self.control.status.next.dart_congestion = 2.into();
        }
        self.control.events.next = self.dart_registers.events.val();
        self.control.read_data.next =
            self.law_registers.read_data.val() | self.dart_registers.read_data.val() | wrapper.read_data;
        self.control.taken.next = self.law_registers.taken.val() || self.dart_registers.taken.val() || wrapper.taken;

        self.law_registers.reset.next = self.in_reset.q.val();
        self.law_registers.access.next = self.control.access.val();

        self.dart_registers.reset.next = self.in_reset.q.val();
        self.dart_registers.access.next = self.control.access.val();
        self.dart_registers.other_events.next = self.counters.events.val();
        self.dart_registers.count_sent.next = dart_commit.sent;
        self.dart_registers.mark_withheld.next = notification_commit.valid && notification_commit.withheld;
        self.dart_registers.fell_back.next = self.dart.fell_back.val();

        self.loader.reset.next = self.in_reset.q.val();
        self.loader.command.next = command;
        self.loader.staged.next = staged;
        self.loader.algorithm.next = self.control.algorithm.val();
        self.loader.at_line_rate.next = self.control.at_line_rate.val();
        self.loader.line_rate.next = self.control.port.val().line_rate;
        self.loader.comparison.next = self.contexts.comparison.val();
        self.loader.hold.next = self.pacer.updates_pile_up.val();
        self.loader.pacer_command_taken.next = self.pacer.command_taken.val();
        self.loader.done.next.law = self.lacks_laws.val() || limits_commit.loads;
        self.loader.done.next.pacer = self.pacer.commit.val().valid
            && (self.pacer.commit.val().event == PacerEvent::Load
                || self.pacer.commit.val().event == PacerEvent::Flush
                || self.pacer.commit.val().event == PacerEvent::Watch);
        self.loader.done.next.notification = self.lacks_cnps.val()
            || (notification_commit.valid && notification_commit.event == NotificationEvent::Load);
        self.loader.done.next.senders =
            self.lacks_dart.val() || (dart_commit.valid && dart_commit.event == SendersEvent::Load);
        self.loader.done.next.directory = self.lacks_directory.val() || self.directory.ended.val();
        self.loader.done.next.numbers = self.lacks_numbers.val() || self.numbers.ended.val();

        self.contexts.clear.next = clear;
        self.contexts.staged.next = staged;
        self.contexts.load.next = load;
        self.contexts.recall.next = self.loader.recall.val();
        self.contexts.store.next = self.loader.store.val();
        self.contexts.lookup.next = self.control_builder.lookup.val();
        self.contexts.check.next = self.peer_check.lookup.val();

        self.clearer.reset.next = self.clearer_reset.q.val();
        self.timebase.reset.next = self.dcqcn_reset.q.val();
        self.timebase.clock_period.next = self.control.port.val().clock_period;
        self.pacer_timebase.reset.next = self.pacer_reset.q.val();
        self.pacer_timebase.clock_period.next = self.control.port.val().clock_period;

        RxPort::link(&mut self.s_axis_rx, &mut self.parser.rx);
        self.parser.reset.next = self.receive_reset.q.val();
        self.parser.max_frame.next = self.control.port.val().max_frame;
        self.m_axis_rx.tvalid.next = self.parser.beat.val().valid;
        self.m_axis_rx.tdata.next = self.parser.beat.val().data;
        self.m_axis_rx.tkeep.next = self.parser.beat.val().keep;
        self.m_axis_rx.tlast.next = self.parser.beat.val().last;
        self.m_axis_rx.tuser.next = self.parser.beat.val().flagged;

        self.pause_timers.reset.next = self.receive_reset.q.val();
        self.pause_timers.clock_period.next = self.control.port.val().clock_period;
        self.pause_timers.line_rate.next = self.control.port.val().line_rate;
        self.pause_timers.enabled.next = self.control.port.val().pfc_enable;
        self.pause_timers.pause.next = self.parser.pause.val();
        self.paused.d.next = (self.pause_timers.paused.val() | self.pause_req.val())
            .replace_bit(self.control.notification.val().cnp_802p_prio.index(), false);
        self.link_is_paused.d.next = self.receiver.link_is_paused.val();
        if self.receiver.link_is_paused.val() {
            self.paused.d.next = 0xff.into();
        }

        self.receiver.reset.next = self.receive_reset.q.val();
        self.receive_clearer.reset.next = self.receive_reset.q.val();
        self.receiver.clear.next = self.receive_clearer.clear.val();
        self.receiver.store.next = self.loader.store.val();
        self.receiver.load.next = load;
        self.receiver.peer.next = self.contexts.staged_peer.val();
        self.receiver.quantum.next = self.pause_timers.quantum.val();
        self.receiver.port.next = self.control.port.val();
        self.receiver.sizing.next = self.control.sizing.val();
        self.receiver.beat.next = self.parser.beat.val();
        self.receiver.summary.next = self.parser.summary.val();
        self.receiver.notice_body.next = self.parser.notice_body.val();
        self.receiver.numbered.next = self.numbers.answer.val();

        self.numbers.clear.next = self.receive_clearer.clear.val();
        self.numbers.qpn_base.next = self.control.port.val().qpn_base;
        self.numbers.query.next = self.receiver.number.val();
        self.numbers.load.next = load;
        self.numbers.local_qpn.next = staged.qp_local_qpn;
        self.numbers.is_same.next = self.contexts.comparison.val().same_local_qpn;
        self.numbers.store.next = self.loader.store.val();

        self.notification.reset.next = self.dcqcn_reset.q.val();
        self.notification.settings.next = self.control.notification.val();
        self.notification.sizing.next = self.control.sizing.val();
        self.notification.now.next = bit_cast::<{ notification::TIME_BITS }, _>(now.tick);
        self.notification.mark.next = self.receiver.mark.val();
        self.notification.in_network.next = congestion == Congestion::InNetwork;
        self.notification.gap.next = self.pacer.gap.val();
        self.notification.load.next = load;
        self.notification.room.next = self.control_builder.room.val();

        self.reaction.reset.next = self.dcqcn_reset.q.val();
        self.reaction.settings.next = self.control.dcqcn.val();
        self.reaction.settings_written.next = self.control.dcqcn_written.val();
        self.reaction.sizing.next = self.control.sizing.val();
        self.reaction.now.next = now.tick;
        self.reaction.cnp.next = self.receiver.cnp.val();
        self.reaction.excuse.next = self.shell.excuse.val();
        self.reaction.load.next = load;
        self.reaction.feedback.next = self.pacer.feedback.val();
        self.reaction.hold.next = self.pacer.updates_pile_up.val();
        self.reaction.watch_qp.next = self.control.port.val().watch_qp;

        self.peer_hash.start.next = command.loads || command.updates;
        self.peer_hash.address.next = self.contexts.staged_peer.val().ip;
        self.listing.next.qp = load.qp;
        self.listing.next.is_listed = load.setup.algorithm.is_listed;
        self.listing.next.is_ipv6 = load.setup.ipv6;
        self.listing.next.ip = staged.qp_peer_ip;
        if load.setup.ipv6 {
            self.listing.next.ip = self.peer_hash.hash.val();
        }
        self.listing.next.qpn = staged.qp_peer_qpn;

        self.directory.reset.next = self.shell_reset.q.val();
        self.directory.sizing.next = self.control.sizing.val();
        self.directory.query.next = self.receiver.query.val();
        self.directory.listing.next = self.listing.val();
        self.directory.relist.next = self.loader.relist.val();

        self.peer_check.reset.next = self.shell_reset.q.val();
        self.peer_check.query.next = self.receiver.query.val();
        self.peer_check.source.next = self.receiver.source.val();
        self.peer_check.found.next = self.directory.answer.val();
        self.peer_check.is_good.next = self.receiver.is_told.val();
        self.peer_check.peer.next = self.contexts.checked_peer.val();
        self.peer_check.will_recall.next = self.loader.will_recall.val();

        self.shell.reset.next = self.shell_reset.q.val();
        for i in 0..self.law_registers.values.len() {
            self.shell.parameters[i].next = self.law_registers.values[i].val();
        }
        self.shell.sizing.next = self.control.sizing.val();
        self.shell.now.next = now.tick;
        self.shell.body.next = self.receiver.body.val();
        self.shell.is_count.next = self.receiver.is_count.val();
        self.shell.answer.next = self.peer_check.answer.val();
        self.shell.cnp.next = self.receiver.cnp.val();
        self.shell.load.next = load;
        self.shell.load.next.valid = self.loader.starts_law.val();
        // The sender's window and the receiver's counts go by the same round trip.
        if load.setup.algorithm.dart && !load.setup.round_trip.any() {
            self.shell.load.next.setup.round_trip = self.dart_registers.settings.val().dart_round_trip;
        }
        self.shell.happening.next = self.pacer.happening.val();
        self.shell.hold.next = self.pacer.updates_pile_up.val();

        self.dart.reset.next = self.dart_reset.q.val();
        self.dart.settings.next = self.dart_registers.settings.val();
        self.dart.line_rate.next = self.control.port.val().line_rate;
        self.dart.sizing.next = self.control.sizing.val();
        self.dart.now.next = now.tick;
        self.dart.arrival.next = self.receiver.arrival.val();
        self.dart.part.next = self.receiver.part.val();
        self.dart.expected.next = self.pacer.expected.val();
        self.dart.load.next = load;
        self.dart.count_taken.next = self.control_builder.count_taken.val();

        DoorbellPort::link(&mut self.s_axis_doorbell, &mut self.pacer.doorbells);
        ReportPort::link(&mut self.s_axis_report, &mut self.pacer.reports);
        GrantPort::link(&mut self.m_axis_grant, &mut self.pacer.grants);
        self.pacer.reset.next = self.pacer_reset.q.val();
        self.pacer.settings.next = self.control.pacer.val();
        self.pacer.lossy.next = self.control.lossy.val();
        self.pacer.rpg_byte_reset.next = self.control.dcqcn.val().rpg_byte_reset;
        self.pacer.sizing.next = self.control.sizing.val();
        self.pacer.now.next = self.pacer_timebase.now.val();
        self.pacer.load.next = load;
        self.pacer.command.next = self.loader.pacer_command.val();
        self.pacer.watch_qp.next = bit_cast::<QP_BITS, _>(self.control.port.val().watch_qp);
        self.pacer.paused.next = self.paused.q.val() | wrapper.capped;
        self.pacer.handover.next = self.frame_intake.handover.val();
        self.pacer.law.next = reaction_commit;
        self.pacer.limit.next = self.shell.limit.val();
        self.pacer.paced.next = self.shell.paced.val();
        self.pacer.happening_taken.next = self.shell.happening_taken.val();
        self.pacer.feedback_taken.next = self.reaction.feedback_taken.val();
        self.pacer.expected_taken.next = self.dart.expected_taken.val();
        self.pacer.gap_taken.next = self.notification.gap_taken.val();

        self.effective_rate.law.next = reaction_commit;
        self.effective_rate.limits.next = limits_commit;
        self.effective_rate.watch_qp.next = self.control.port.val().watch_qp;
        self.effective_rate.is_open.next = self.pacer.watched.val().open;

        self.control_builder.reset.next = clear.active;
        self.control_builder.port.next = self.control.port.val();
        self.control_builder.settings.next = self.control.notification.val();
        self.control_builder.peer_found.next = self.contexts.peer.val();
        self.control_builder.hold.next = self.peer_check.holds_builder.val();
        self.control_builder.request.next.valid = notification_commit.sent;
        self.control_builder.request.next.qp = notification_commit.qp;
        self.control_builder.count.next = self.dart.count.val();
        self.control_builder.taken.next = self.merge.built_taken.val();
        self.control_builder.pop.next = self.merge.built_pop.val();

        FramePort::link(&mut self.s_axis_tx, &mut self.frame_intake.frames);
        self.frame_intake.clear.next = clear;
        self.frame_intake.load.next = load;
        self.frame_intake.control_priority.next = self.control.notification.val().cnp_802p_prio;
        self.frame_intake.hold.next = self.pacer.answers_pile_up.val();
        self.frame_intake.full.next = self.lanes.full.val();

        self.tx_room.next = self.lanes.room.val();
        self.lanes.reset.next = clear.active;
        self.lanes.word.next = self.frame_intake.word.val();
        self.lanes.placement.next = self.frame_intake.placement.val();
        self.lanes.claim.next = self.merge.claim.val();
        self.lanes.claim_lane.next = self.merge.claim_lane.val();
        self.lanes.advance.next = self.merge.advance.val();

        TxPort::link(&mut self.m_axis_tx, &mut self.merge.tx);
        self.merge.reset.next = clear.active;
        self.merge.control_priority.next = self.control.notification.val().cnp_802p_prio;
        self.merge.paused.next = self.paused.q.val();
        self.merge.waiting.next = self.lanes.waiting.val();
        self.merge.lane_continues.next = self.lanes.continues.val();
        self.merge.fetched.next = self.lanes.fetched.val();
        self.merge.built_offered.next = self.control_builder.offered.val() && !self.link_is_paused.q.val();
        self.merge.built_word.next = self.control_builder.word.val();

        self.counters.fate.next = self.receiver.commit.val().fate;
        self.counters.law.next = reaction_commit;
        self.counters.shell.next = self.shell.commit_event.val();
        self.counters.directory.next = self.directory.commit.val();
        self.counters.numbers.next = self.numbers.commit.val();
        self.counters.notification.next = notification_commit;
        self.counters.pacer.next = self.pacer.commit.val();
        self.counters.expiry.next = self.pacer.expiry.val();
        self.counters.surplus_answer.next = self.pacer.surplus_answer.val();
        self.counters.handover.next = self.frame_intake.handover.val();
        self.counters.frame_sent.next = self.merge.sent.val();

        self.to_wrapper.next.access = self.control.access.val();
        self.to_wrapper.next.change.loads = command.loads || command.updates;
        self.to_wrapper.next.change.only_flushes = command.flushes;
        self.to_wrapper.next.change.is_busy = self.loader.busy.val();
        self.to_wrapper.next.change.flushes = load.flushes;
        self.to_wrapper.next.change.listing = self.listing.val();
        self.to_wrapper.next.change.listing.is_listed = load.setup.algorithm.open;
        self.to_wrapper.next.line_rate = self.control.port.val().line_rate;
        self.to_wrapper.next.sizing = self.control.sizing.val();
        self.to_wrapper.next.now = now.tick;
        self.to_wrapper.next.quantum = self.pause_timers.quantum.val();
        self.to_wrapper.next.grant_cap = self.control.pacer.val().grant_cap;
        self.to_wrapper.next.control_priority = self.control.notification.val().cnp_802p_prio;
        self.to_wrapper.next.paused = self.paused.q.val();
        self.to_wrapper.next.packet = self.receiver.packet.val();
        self.to_wrapper.next.answers_pile_up = self.pacer.answers_pile_up.val();
        self.to_wrapper.next.claim = self.merge.claim.val();
        self.to_wrapper.next.advance = self.merge.advance.val();

        self.overhead.next = self.control.pacer.val().packet_overhead;
        if load.setup.ipv6 {
            self.overhead.next = self.control.pacer.val().packet_overhead_ipv6;
        }
        // The wrapper rings for bytes on the wire, and its frames stand in the place of the lanes.
        if self.is_inline.val() {
            self.pacer.settings.next.packet_overhead = 0.into();
            self.pacer.settings.next.packet_overhead_ipv6 = 0.into();
            self.pacer.settings.next.grant_cap = !bits::<10>(0);
            self.pacer.load.next.setup.mtu = load.setup.mtu + bit_cast::<PAYLOAD_BITS, _>(self.overhead.val());
            self.shell.load.next.setup.mtu = load.setup.mtu + bit_cast::<PAYLOAD_BITS, _>(self.overhead.val());
            self.pacer.handover.next = wrapper.answer;
            self.merge.control_priority.next = 0.into();
            self.merge.paused.next = bit_cast::<PRIORITIES_BITS, 1>(self.link_is_paused.q.val().into());
            self.merge.waiting.next = bit_cast::<PRIORITIES_BITS, 1>(wrapper.waiting.into());
            self.merge.lane_continues.next = wrapper.continues;
            self.merge.fetched.next = wrapper.fetched;
        }
    }
}
