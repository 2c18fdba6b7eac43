//! `weir_nic` or `weir_inline` on a bench, in lockstep with the model.

mod check;
mod node;
mod ports;
mod step;

pub use node::NicNode;
pub use ports::Parsed;
pub use step::{Hold, Step};
pub use weir_cores::nic::Fate;
pub use weir_model::nic::pacer::least_slack;

use crate::Error;
use weir_bench::{Counters, Design, inputs};
use weir_cores::common::Counting;
use weir_cores::inline::Inline;
use weir_cores::nic::{DEFAULT_QPS, Nic};
use weir_law::{Algorithms, AnyLaw, Kind};
use weir_model::inline::{Buffer, InlineQpSettings, InlineSettings};
use weir_model::nic::directory::{Directory, Keys, Overflow, Peer};
use weir_model::nic::{
    Algorithm, AlgorithmSettings, LossySettings, NotificationSettings, PacerSettings, PortSettings, QpSettings,
};

/// What a NIC's registers are loaded with.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct NicSetup {
    /// The clock, the link and the addresses.
    pub port: PortSettings,
    /// The pacer.
    pub pacer: PacerSettings,
    /// The notification point.
    pub notification: NotificationSettings,
    /// The congestion control algorithms.
    pub algorithms: AlgorithmSettings,
    /// The laws that the core may have besides Weir's own.
    pub laws: Vec<AnyLaw>,
    /// What it does about lost packets.
    pub lossy: LossySettings,
    /// The QPs, each under its `qp_load`.
    pub qps: Vec<QpSettings>,
    /// The rest, if the core is `weir_inline`.
    pub inline: Option<InlineSetup>,
}

/// What an in-line core's own registers are loaded with.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct InlineSetup {
    /// How frames are held and changed.
    pub settings: InlineSettings,
    /// For each of the setup's QPs.
    pub qp: InlineQpSettings,
}

impl NicSetup {
    /// Refuses QPs that would get no frames, notices or counts, or be miscounted, in a core that holds `capacity`,
    /// which must have them all.
    pub(crate) fn check_peers(&self, capacity: usize, algorithms: &Algorithms) -> Result<(), Error> {
        let [mut directory, mut numbers] = [Keys::Peers, Keys::Numbers].map(|keys| Directory::of(keys, capacity));
        for (index, qp) in self.qps.iter().map(|qp| (qp.qp_load as u16, qp)) {
            directory.remove(index);
            numbers.remove(index);
            let number = qp.number(&self.port);
            if qp.algorithm() != Algorithm::Closed
                && let Err(overflow) = numbers.insert(index, Peer::local(number))
            {
                let why = match overflow {
                    Overflow::Taken(other) => format!("QP {other} has it"),
                    _ => "both of its buckets are full".into(),
                };
                return Err(Error::Setting(format!("QP {index} cannot have the number {number:#x}: {why}")));
            }
            if algorithms.tells(qp, Kind::Count) && qp.qp_peer_index as usize >= capacity {
                let peer = qp.qp_peer_index;
                return Err(Error::Setting(format!(
                    "qp_peer_index of QP {index} is {peer}, but must be below {capacity}"
                )));
            }
            if algorithms.lists(qp) {
                let overflow = |why| Error::Setting(format!("QP {index} overflows the directory: {why}"));
                directory.insert(index, Peer::of(qp)).map_err(overflow)?;
            }
        }
        Ok(())
    }
}

/// The room that a core is given for `qps` QPs: that of the default export, unless they need more.
pub fn capacity(qps: usize) -> usize {
    qps.next_power_of_two().max(DEFAULT_QPS)
}

/// The core with room for `qps` QPs, ready to be put on benches.
pub fn design(qps: usize) -> Result<Design, Error> {
    design_with(qps, Algorithms::default())
}

/// The same with `algorithms` alone.
pub fn design_with(qps: usize, algorithms: Algorithms) -> Result<Design, Error> {
    Nic::check(qps).map_err(|error| Error::Setting(error.to_string()))?;
    let inputs: fn(&mut Nic, &mut weir_bench::Inputs) = inputs!(
        clock,
        reset,
        s_axil { awaddr, awvalid, wdata, wstrb, wvalid, bready, araddr, arvalid, rready },
        s_axis_rx { tvalid, tdata, tkeep, tlast, tuser },
        s_axis_tx { tvalid, tdata, tkeep, tlast, tid, tuser },
        m_axis_tx { tready },
        s_axis_doorbell { tvalid, tid, tdata, tuser },
        s_axis_report { tvalid, tid, tdata, tuser },
        m_axis_grant { tready },
        pause_req,
    );
    let make = move || Nic::with_algorithms(qps, algorithms).expect("the count was checked");
    let counters = Counters { paths: check::COUNTERS.map(String::from).into(), add: Nic::advance };
    Ok(Design::with_counters("weir_nic", make, inputs, counters)?)
}

/// The in-line core, likewise.
pub fn inline_design(qps: usize, algorithms: Algorithms, buffer: Buffer) -> Result<Design, Error> {
    Nic::check(qps).map_err(|error| Error::Setting(error.to_string()))?;
    let inputs: fn(&mut Inline, &mut weir_bench::Inputs) = inputs!(
        clock,
        reset,
        s_axil { awaddr, awvalid, wdata, wstrb, wvalid, bready, araddr, arvalid, rready },
        s_axis_rx { tvalid, tdata, tkeep, tlast, tuser },
        s_axis_tx { tvalid, tdata, tkeep, tlast, tuser },
        m_axis_tx { tready },
        pause_req,
    );
    let make = move || Inline::new(qps, algorithms, buffer).expect("the count was checked");
    let counters = Counters { paths: check::COUNTERS.map(|path| format!("u_nic.{path}")).into(), add: Inline::advance };
    Ok(Design::with_counters("weir_inline", make, inputs, counters)?)
}
