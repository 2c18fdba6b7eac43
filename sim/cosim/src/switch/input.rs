//! The model of one input: each frame's route and admission, and when its output learns of it.

use std::collections::VecDeque;

use weir_model::classify::{Integrity, Kind, Summary};
use weir_model::frame::Roce;
use weir_model::switch::deflection::Detour;
use weir_model::switch::{Account, Admission, Allowance, Audience, Capacity, FlowKey, Headers, Pool, Settings, WORD};
use weir_model::units::{Bytes, Cycles};

use super::Fate;
use super::probe::Decision;
use super::store::{Extent, Store};

/// From a frame's last beat to its admission, which is committed in the next cycle.
pub(super) const ADMISSION: u64 = 11;

/// A frame inside the switch.
pub(super) struct Held {
    pub bytes: Vec<u8>,
    pub input: usize,
    /// The cycle of its next step, once it is queued, that of its arrival there; and then that of its choice.
    pub cycle: u64,
}

impl Held {
    pub(super) fn words(&self) -> usize {
        self.bytes.len().div_ceil(WORD)
    }

    pub(super) fn len(&self) -> Bytes {
        Bytes(self.bytes.len() as u64)
    }
}

pub(super) struct Class {
    pub account: Account,
    pub allowance: Allowance,
    pub pausable: u8,
}

pub(super) struct Input {
    /// Frames that the MAC has yet to deliver, and whether it flags them.
    pub coming: VecDeque<(Vec<u8>, bool)>,
    pub parsed: VecDeque<(Held, Headers, Extent)>,
    /// What the hardware must commit in the next cycle, and the frame's length.
    pub decided: Option<(Decision, Bytes)>,
    /// The headers of that frame.
    pub summary: Summary,
    /// Its usual output and its detour, if it is deflected.
    pub detour: Option<(usize, Detour)>,
    /// The notices that the law has called for, and the cycle in which each is begun or dropped.
    pub due: VecDeque<(u64, Roce)>,
    /// That frame, if it is admitted.
    pub admitted: Option<Held>,
    /// Otherwise, how much of it is stored.
    pub dropped: Option<Extent>,
    pub store: Store,
    pub classes: Vec<Class>,
    /// When a pause of any class last began or ended.
    pub turned_at: Option<Cycles>,
}

impl Input {
    pub(super) fn new(capacity: &Capacity, settings: &Settings, port: usize) -> Self {
        let class = |class| {
            let (mut allowance, pausable) = (settings.ports[port].allowance, settings.pausable(port, class));
            allowance.lossless = pausable != 0;
            Class { account: Account::default(), allowance, pausable }
        };
        Self {
            coming: VecDeque::new(),
            parsed: VecDeque::new(),
            decided: None,
            summary: Summary::default(),
            detour: None,
            due: VecDeque::new(),
            admitted: None,
            dropped: None,
            store: Store::new(capacity),
            classes: (0..=capacity.classes()).map(class).collect(),
            turned_at: None,
        }
    }

    /// Whether all that has wholly come in is dealt with.
    #[inline]
    pub(super) fn is_idle(&self) -> bool {
        self.parsed.is_empty() && self.decided.is_none() && self.due.is_empty() && self.store.discards.is_empty()
    }

    /// Charges a routed frame, against the threshold of the pool as it `was`. Its queue `is_short` or not.
    pub(super) fn admit(
        &mut self,
        (frame, extent): (&Held, Extent),
        class: usize,
        is_short: bool,
        was: &Pool,
        pool: &mut Pool,
    ) -> Result<(), Fate> {
        let Class { account, allowance, .. } = &mut self.classes[class];
        let (mut charged, mut drawn) = (*account, *pool);
        if class != 0
            && charged.admit(frame.len(), was.threshold_towards(is_short, allowance), allowance, &mut drawn)
                == Admission::Dropped
        {
            return Err(Fate::BufferFull);
        }
        self.store.admit(frame.cycle, class, extent).ok_or(Fate::StorageFull)?;
        (*account, *pool) = (charged, drawn);
        Ok(())
    }

    /// The priorities that its accounts want paused.
    pub(super) fn pausing(&self) -> u8 {
        self.classes.iter().filter(|class| class.account.is_paused()).map(|class| class.pausable).sum()
    }
}

/// The output and the class of a frame that came in by `input`.
pub(super) fn route(settings: &Settings, input: usize, headers: &Headers) -> Result<(usize, usize), Fate> {
    let Headers { summary, audience, .. } = headers;
    let source_port = match (summary.integrity, summary.kind) {
        (Integrity::Errored, _) => return Err(Fate::Errored),
        (Integrity::Oversized, _) => return Err(Fate::Oversized),
        (Integrity::Truncated, _) => return Err(Fate::Truncated),
        (_, Kind::Pause) => return Err(Fate::Pause),
        (_, Kind::Roce) => summary.source_port,
        (_, Kind::Ip | Kind::Arp) => 0,
        _ => return Err(Fate::NotIp),
    };
    let key = FlowKey { source: summary.source, destination: summary.destination, source_port };
    let entry = settings.routes.get(usize::from(summary.destination as u16));
    let port = entry.and_then(|entry| entry.port(key, settings.ecmp_seed)).ok_or(Fate::Unroutable)?.into();
    if *audience == Audience::Group || (*audience == Audience::Owner && port == input) {
        return Err(Fate::Unroutable);
    }
    Ok((port, settings.class_of(summary.priority)))
}
