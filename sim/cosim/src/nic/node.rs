//! One NIC, with a MAC on one side and queues from a transport on the other.

mod inline;
mod skip;

use super::check::{Lockstep, Said};
use super::ports::{FrameCommit, Messages, Parsed};
use super::{NicSetup, Step};
use crate::mac::Mac;
use crate::{Error, Trace};
use std::collections::{BTreeMap, VecDeque};
use weir_bench::{AxiLite, Bench, FrameSource, Port};
use weir_law::{Algorithms, AnyLaw};
use weir_model::inline::InlineStatus;
use weir_model::nic::{
    DartSettings, Doorbell, Grant, LossySettings, NicCounters, NicStatus, QpSettings, Report, address_of,
};
use weir_model::registers::Group;
use weir_model::units::{Cycles, Rate};

struct TransportPorts {
    doorbells: Messages,
    reports: Messages,
    grants: Messages,
    tx_room: Port,
}

impl TransportPorts {
    fn new(bench: &Bench) -> Result<Self, Error> {
        Ok(Self {
            doorbells: Messages::new(bench, "s_axis_doorbell")?,
            reports: Messages::new(bench, "s_axis_report")?,
            grants: Messages::new(bench, "m_axis_grant")?,
            tx_room: bench.port("tx_room")?,
        })
    }
}

/// A running `weir_nic` or `weir_inline`, of which every cycle is checked against the model.
pub struct NicNode {
    bench: Bench,
    registers: AxiLite,
    /// `awready`, `awaddr` and `wdata`.
    write_ports: [Port; 3],
    /// What the `qp_` registers will hold once all that is queued is written.
    staged: QpSettings,
    mac: Mac,
    frames: FrameSource,
    transport_is_stalled: bool,
    /// The in-line core has none of these.
    transport: Option<TransportPorts>,
    pause_req: Port,
    commit_frame: FrameCommit,
    /// Doorbells and reports that the core has yet to take, in the transport's order.
    unsaid: VecDeque<Said>,
    answers: VecDeque<u32>,
    lockstep: Lockstep,
}

impl NicNode {
    /// Resets the core on `bench`, a bench of [`design`](super::design) or of [`inline_design`](super::inline_design) as `setup` says,
    /// and loads its registers. The trace calls it `name`.
    pub fn new(mut bench: Bench, name: &str, setup: &NicSetup) -> Result<Self, Error> {
        let mut writes = [
            setup.port.writes()?,
            setup.algorithms.dcqcn.writes()?,
            setup.pacer.writes()?,
            setup.notification.writes()?,
        ]
        .concat();
        if setup.lossy != LossySettings::default() {
            writes.extend(setup.lossy.writes()?);
        }
        if setup.algorithms.dart != DartSettings::default() {
            writes.extend(setup.algorithms.dart.writes()?);
        }
        if let Some(inline) = &setup.inline {
            writes.extend([inline.settings.writes()?, inline.qp.writes()?].concat());
        }
        let hertz = (1_000_000 << 32) / u64::from(setup.port.clock_period);
        let mut mac = Mac::new(&bench, "s_axis_rx", "m_axis_tx", Rate::mbps(setup.port.line_rate.into()), hertz)?;
        let mut frames = FrameSource::new(&bench, "s_axis_tx")?;
        // Whatever drove this bench before may have left a beat on offer.
        mac.drive(&mut bench);
        frames.drive(&mut bench);
        bench.reset()?;
        // The core registers its reset.
        bench.tick()?;
        let mut node = Self {
            registers: AxiLite::new(&bench, "s_axil")?,
            write_ports: [bench.port("s_axil_awready")?, bench.port("s_axil_awaddr")?, bench.port("s_axil_wdata")?],
            staged: QpSettings::default(),
            mac,
            frames,
            transport_is_stalled: false,
            transport: setup.inline.is_none().then(|| TransportPorts::new(&bench)).transpose()?,
            pause_req: bench.port("pause_req")?,
            commit_frame: FrameCommit::new(&bench, "commit_frame")?,
            unsaid: VecDeque::new(),
            answers: VecDeque::new(),
            lockstep: Lockstep::new(&bench, name, setup)?,
            bench,
        };
        node.take_grants(true);
        node.request_pause(0);
        let status = node.read::<NicStatus>()?;
        let (capacity, algorithms) = (status.qp_capacity, Algorithms::with_mask(status.algorithms as u16, &setup.laws));
        let wanted = setup.qps.iter().map(|qp| qp.qp_load + 1).fold(setup.port.qp_count, u32::max);
        if wanted > capacity {
            return Err(Error::Setting(format!("{name} needs {wanted} QPs, but its core holds {capacity}")));
        }
        if u32::from(algorithms.mask()) != status.algorithms {
            return Err(Error::Setting(format!("{name} has a law that its setup does not list")));
        }
        setup.check_peers(capacity as usize, &algorithms)?;
        node.lockstep.set_capacity(capacity as usize, algorithms);
        for law in algorithms.laws() {
            let values = law.registers().iter().zip(setup.algorithms.values_of(law.registers()));
            for (register, value) in values.filter(|(register, value)| *value != register.reset) {
                writes.push(register.check(value, &node.lockstep.export).map(|()| (register.offset, value))?);
            }
        }
        if setup.inline.is_some() {
            let buffer = node.read::<InlineStatus>()?.buffer_size as usize;
            node.lockstep.inline.iter_mut().for_each(|inline| inline.set_capacity(capacity as usize, buffer));
        }
        for (address, value) in writes {
            node.registers.queue_write(address, value);
        }
        setup.qps.iter().try_for_each(|qp| node.load(qp))?;
        while node.read::<NicStatus>()?.ready == 0 {}
        Ok(node)
    }

    /// Gives the bench back, as it stands.
    pub fn into_bench(self) -> Bench {
        self.bench
    }

    /// The number of the next cycle.
    pub fn cycle(&self) -> Cycles {
        Cycles(self.bench.cycles())
    }

    /// How many values and rules have been checked.
    pub fn checks(&self) -> u64 {
        self.lockstep.checker.checks
    }

    /// Queues the register writes that load the QP `qp_load`, unless the core would refuse one.
    pub fn load(&mut self, qp: &QpSettings) -> Result<(), Error> {
        self.stage(qp, "qp_load").map(|()| self.lockstep.will_load(*qp, true))
    }

    /// The same through `qp_update`, for a connection that goes on.
    pub fn update(&mut self, qp: &QpSettings) -> Result<(), Error> {
        self.stage(qp, "qp_update").map(|()| self.lockstep.will_load(*qp, false))
    }

    /// Queues the `qp_` registers that change, and then the QP's index for `command`.
    fn stage(&mut self, qp: &QpSettings, command: &str) -> Result<(), Error> {
        if self.lockstep.algorithms.mask().checked_shr(qp.algorithm_number().into()).is_some_and(|mask| mask & 1 == 0) {
            let (name, lacking) = (&self.lockstep.checker.node, qp.algorithm());
            return Err(Error::Setting(format!("{name} needs {lacking:?}, but its core is built without")));
        }
        let (writes, qp_load) = (qp.writes_for(&self.lockstep.export)?, address_of("qp_load"));
        for ((address, value), staged) in writes.into_iter().zip(std::mem::replace(&mut self.staged, *qp).values()) {
            if address != qp_load && value != staged {
                self.registers.queue_write(address, value);
            }
        }
        self.registers.queue_write(address_of(command), qp.qp_load);
        Ok(())
    }

    /// Queues a write of `qp_flush`.
    pub fn flush(&mut self, qp: u16) {
        self.lockstep.will_flush(qp);
        self.registers.queue_write(address_of("qp_flush"), qp.into());
    }

    /// Makes `qp` the `watch_qp`, reads the status, and checks that each of the pacer's values is one that the model had
    /// meanwhile. What the core sends in that time is checked and dropped.
    pub fn watch(&mut self, qp: u16) -> Result<NicStatus, Error> {
        self.registers.queue_write(address_of("watch_qp"), qp.into());
        let mut history = Vec::new();
        let mut note = |lockstep: &Lockstep| history.push(lockstep.watched(qp));
        let status: NicStatus = self.read_and(&mut note)?;
        // The registers are ahead of the commits that the model follows.
        (0..64).try_for_each(|_| self.idle(1).map(|()| note(&self.lockstep)))?;
        let shown = NicStatus::REGISTERS.iter().zip(status.values()).skip_while(|(it, _)| it.name != "watch_backlog");
        for (place, (register, value)) in shown.enumerate() {
            let had = history.iter().any(|values| values[place] == value);
            self.lockstep.checker.holds(had, register.name, self.lockstep.watched(qp)[place], value)?;
        }
        Ok(status)
    }

    /// Queues a frame from the wire, which the MAC may have `flagged` as bad.
    pub fn receive(&mut self, frame: &[u8], flagged: bool) {
        self.lockstep.will_receive(frame, flagged);
        self.mac.receive(frame, flagged);
    }

    /// The frames from the wire that the core has yet to receive.
    pub fn receive_backlog(&self) -> usize {
        self.mac.backlog()
    }

    /// The received frame that the core committed in the last [`step`](Self::step), if there is one.
    pub fn parsed(&self) -> Option<Parsed> {
        self.commit_frame.parsed(&self.bench)
    }

    /// Queues a doorbell.
    pub fn ring(&mut self, doorbell: Doorbell) {
        self.unsaid.push_back(Said::Doorbell(doorbell));
    }

    /// Queues a report.
    pub fn report(&mut self, report: Report) {
        self.unsaid.push_back(Said::Report(report));
    }

    /// The doorbells and reports that the core has yet to take.
    pub fn report_backlog(&self) -> usize {
        self.unsaid.len()
    }

    /// Queues a frame from the transport, with the grant that it answers; one that is `flagged` is to be dropped.
    pub fn send(&mut self, frame: &[u8], grant: Option<Grant>, flagged: bool) {
        self.lockstep.will_send(frame, grant, flagged);
        let (qp, allowance) = grant.map_or((0, 0), |grant| (grant.qp, grant.allowance));
        self.frames.push(frame).id(qp.into()).user(u64::from(allowance) << 1).bad(flagged);
    }

    /// Whether a frame of this priority can be sent now without holding up those behind it.
    pub fn has_room(&self, priority: u8) -> bool {
        self.frames.is_empty()
            && self.transport.as_ref().is_none_or(|it| self.bench.get(it.tx_room) >> priority & 1 == 1)
    }

    /// Sets whether the transport takes grants.
    pub fn take_grants(&mut self, ready: bool) {
        self.transport.iter().for_each(|ports| self.bench.set_bit(ports.grants.tready, ready));
    }

    /// Sets `pause_req`.
    pub fn request_pause(&mut self, priorities: u8) {
        self.bench.set(self.pause_req, priorities.into());
    }

    /// Runs and checks one cycle.
    pub fn step(&mut self, trace: &mut Trace) -> Result<Step<'_>, Error> {
        let bench = &mut self.bench;
        self.registers.drive(bench);
        self.mac.drive(bench);
        if self.transport_is_stalled {
            self.frames.idle(bench)
        } else {
            self.frames.drive(bench)
        }
        if let Some(ports) = &self.transport {
            // The core takes a report before a doorbell of the same cycle, so those two may go together.
            let report = self.unsaid.front().and_then(Said::report);
            let doorbell = self.unsaid.get(usize::from(report.is_some())).and_then(Said::doorbell);
            ports.reports.drive(bench, report.map(|r| (r.qp, r.bytes, (r.kind as u8) << 1 | u8::from(r.response))));
            ports.doorbells.drive(bench, doorbell.map(|d| (d.qp, d.bytes, u8::from(d.response))));
        }
        bench.tick()?;

        let lockstep = &mut self.lockstep;
        lockstep.begin(bench, bench.get(self.pause_req) as u8);
        let crossed =
            |it: &TransportPorts| usize::from(it.reports.crossed(bench)) + usize::from(it.doorbells.crossed(bench));
        let said = self.transport.as_ref().map_or(0, crossed);
        if said == 0 && !self.unsaid.is_empty() {
            lockstep.refused_to_hear()?;
        }
        for _ in 0..said {
            lockstep.heard(self.unsaid.pop_front().expect("what crossed was offered"));
        }
        let [awready, awaddr, wdata] = self.write_ports;
        if bench.get_bit(awready) {
            lockstep.took_write(bench.get(awaddr) as u32, bench.get(wdata) as u32);
        }
        match self.registers.sample(bench)? {
            Some(done) if !done.is_write => self.answers.push_back(done.data),
            Some(done) => lockstep.written(done.address, done.data, done.response == 0)?,
            None => {}
        }
        if let Some(beat) = self.frames.sample(bench) {
            lockstep.handed_over(beat.last);
        }
        let crossed = self.mac.sample(bench)?;
        if crossed.received.is_some_and(|beat| beat.last) {
            lockstep.received();
        }
        let sent = crossed.sent.map(|(frame, start)| (frame.bytes.as_slice(), start));
        Ok(Step { sent, ..lockstep.end(bench, sent.map(|(frame, _)| frame), trace)? })
    }

    /// Reads the counters and checks them against the model's. What the core sends meanwhile is checked and dropped.
    pub fn counters(&mut self) -> Result<NicCounters, Error> {
        let least = self.lockstep.counters.values();
        self.idle(16)?;
        let counters = self.read::<NicCounters>()?;
        self.idle(16)?;
        let most = self.lockstep.counters.values();
        for (((register, value), least), most) in
            NicCounters::REGISTERS.iter().zip(counters.values()).zip(least).zip(most)
        {
            self.lockstep.checker.holds((least..=most).contains(&value), register.name, most, value)?;
        }
        Ok(counters)
    }

    /// Reads a group of registers, after all that is queued. What the core sends meanwhile is checked and dropped.
    pub fn read<G: Group>(&mut self) -> Result<G, Error> {
        self.read_and(|_| ())
    }

    fn read_and<G: Group>(&mut self, mut each_cycle: impl FnMut(&Lockstep)) -> Result<G, Error> {
        G::read(|register| self.read_one(register.offset, &mut each_cycle))
    }

    /// Reads the laws' registers in the same way, each with its name.
    pub fn read_laws(&mut self) -> Result<BTreeMap<&'static str, u32>, Error> {
        let registers = self.lockstep.algorithms.laws().flat_map(AnyLaw::registers);
        registers.map(|register| Ok((register.name, self.read_one(register.offset, |_| ())?))).collect()
    }

    fn read_one(&mut self, address: u32, mut each_cycle: impl FnMut(&Lockstep)) -> Result<u32, Error> {
        self.registers.queue_read(address);
        loop {
            self.idle(1)?;
            each_cycle(&self.lockstep);
            if let Some(value) = self.answers.pop_front() {
                return Ok(value);
            }
        }
    }

    fn idle(&mut self, cycles: u64) -> Result<(), Error> {
        let mut trace = Trace::part();
        (0..cycles).try_for_each(|_| self.step(&mut trace).map(drop))
    }
}

/// For the core's own tests, and no part of the library's interface.
#[doc(hidden)]
impl NicNode {
    /// Queues a register write that the model does not follow, and so holds to have no effect.
    pub fn write_unmodelled(&mut self, address: u32, value: u32) {
        self.registers.queue_write(address, value);
    }

    /// Queues a write of `qp_count`, which the model follows at once. So nothing should be under way.
    pub fn set_qp_count(&mut self, count: u32) {
        self.lockstep.set_qp_count(count);
        self.registers.queue_write(address_of("qp_count"), count);
    }

    /// Sets whether the MAC refuses beats that the wire has room for.
    pub fn stall_mac(&mut self, is_stalled: bool) {
        self.mac.is_stalled = is_stalled;
    }

    /// Sets whether the transport holds its next beat back, even inside a frame.
    pub fn stall_transport(&mut self, is_stalled: bool) {
        self.transport_is_stalled = is_stalled;
    }

    /// Whether the core has taken every access, frame, doorbell and report that was queued.
    pub fn has_taken_all(&self) -> bool {
        self.registers.is_idle() && self.mac.backlog() == 0 && self.frames.is_empty() && self.unsaid.is_empty()
    }

    /// The longest that a notice or a count has taken, from its last beat to the pacer's commit of its rate and window.
    pub fn slowest_notice(&self) -> Option<Cycles> {
        self.lockstep.slowest_notice()
    }
}
