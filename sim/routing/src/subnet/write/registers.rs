//! The register writes that set up a `weir_switch` core for each switch.

use std::collections::HashSet;
use std::fmt::Write;

use weir_model::frame::Mac;
use weir_model::switch::registers::MEMBERS;
use weir_model::switch::{Cable, Capacity, Outline, Port, Refusal, Route, Settings, WORD};
use weir_model::units::{Bytes, Rate, Time};

use crate::subnet::updown::Spread;
use crate::subnet::{Endpoint, Lfts, Order, Subnet};

const HEADING: &str = "weir_switch registers version 1";
/// The highest rate of a core's port.
const FASTEST: Rate = Rate::gbps(100);

/// What the topology does not say of the cores that stand for its switches.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Cores {
    /// What they have in common. Each gets its own seed and address.
    pub outline: Outline,
    /// The rate and the delay of a port for which the topology gives none.
    pub cable: Cable,
    /// Their data classes.
    pub classes: usize,
    /// What each input can store, or `None` for an export's default, or as much more as its cables need.
    pub input_buffer: Option<Bytes>,
}

impl Default for Cores {
    /// The default export's classes, and 50 m at 100 Gb/s.
    fn default() -> Self {
        let cable = Cable { rate: FASTEST, delay: Time::ns(250) };
        Self { outline: Outline::default(), cable, classes: Capacity::default().classes(), input_buffer: None }
    }
}

/// The file `registers.txt`, and what its user should be told.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Registers {
    /// Its content.
    pub text: String,
    /// The switches that no core can stand for. Each has a line that says why.
    pub refused: usize,
    /// The ports whose cables are faster than a core, and which are set to its highest rate.
    pub slowed: usize,
}

type Writes = Vec<(u32, u32)>;

/// Whether one congested input can fill a queue up to the end of the marking curve.
fn marks_before_it_pauses(settings: &Settings) -> bool {
    let Port { allowance, ecn, .. } = settings.ports[0];
    ecn.kmin <= ecn.kmax && settings.pool().is_ok_and(|pool| ecn.kmax.0 <= pool.size.0 / (1 + (1 << allowance.shift)))
}

impl Cores {
    /// The smallest core that `weir export` makes for these cables and routes, and the writes that set it up.
    fn fit(&self, outline: &Outline, cables: &[Cable], routes: &[Route]) -> Result<(Capacity, Writes), Refusal> {
        let usual =
            Capacity::default().with_ports(cables.len())?.with_classes(self.classes)?.with_lids(routes.len())?;
        let settings = |capacity: &Capacity, routes: &[Route]| outline.settings(cables, routes.to_vec(), capacity);
        let capacity = match self.input_buffer {
            Some(Bytes(bytes)) => {
                let asked = usual.with_store_words(usize::try_from(bytes).unwrap_or(usize::MAX) / WORD)?;
                if !asked.is_lossless_at_reset() {
                    let least = usual.with_class_words(usual.lossless_words())?.store_words() * WORD;
                    let name = format!("the input buffer for {} ports, in bytes,", cables.len());
                    return Err(Refusal::OutOfRange { name, value: bytes, range: least as u64..=32 << 20 });
                }
                asked
            }
            None => {
                let suffices = |capacity: &Capacity| {
                    capacity.is_lossless_at_reset()
                        && settings(capacity, &[]).is_ok_and(|it| marks_before_it_pauses(&it))
                };
                let doubled = |capacity: &Capacity| capacity.with_store_words(2 * capacity.store_words()).ok();
                // If none suffices, the largest says what is wrong.
                let sizes: Vec<_> = std::iter::successors(Some(usual), doubled).collect();
                sizes.iter().copied().find(suffices).unwrap_or(sizes[sizes.len() - 1])
            }
        };
        Ok((capacity, settings(&capacity, routes)?.writes(&capacity)?))
    }
}

impl Lfts {
    /// For each switch, the writes that set up a core after its reset. InfiniBand's port p is the core's p - 1.
    ///
    /// If the tables are those of an order under the forced rule, give it as `ecmp_order` to have ECMP groups.
    /// It fails if `cores` would suit no switch at all.
    pub fn registers(&self, subnet: &Subnet, ecmp_order: Option<&Order>, cores: &Cores) -> Result<Registers, Refusal> {
        // The topology may have slower or shorter cables than the one that stands in for those that it lacks.
        let least = Cable { rate: Rate::gbps(1), delay: Time(0) };
        cores.fit(&cores.outline, &[least; 2], &[])?;
        let spread = ecmp_order.map(|order| Spread::new(subnet, self, order));
        let mut file = Registers { text: format!("{HEADING}\n"), ..Registers::default() };
        for (switch, Endpoint { guid, name, lids, .. }) in subnet.switches.iter().enumerate() {
            let mut cables = subnet.cables(switch, cores.cable);
            let slowed =
                cables.iter_mut().filter(|cable| cable.rate > FASTEST).map(|cable| cable.rate = FASTEST).count();
            let routes = self.routes(subnet, switch, spread.as_ref());
            let ([high, low], mut outline) = (lids.start.to_be_bytes(), cores.outline.clone());
            (outline.seed, outline.mac) = (switch as u32, Mac([2, 0, 0, 0, high, low]));
            let _ = writeln!(file.text, "\n# {name:?}");
            match cores.fit(&outline, &cables, &routes) {
                Ok((capacity, writes)) => {
                    let (ports, classes, lids) = (capacity.ports(), capacity.classes(), capacity.lids());
                    let kib = (capacity.store_words() * WORD) >> 10;
                    let sizes = format!("--ports {ports} --classes {classes} --lids {lids} --input-buffer {kib}KiB");
                    let _ = writeln!(file.text, "# weir export --core switch {sizes}");
                    let _ = writeln!(file.text, "switch {guid:#018x} ports {ports} lids {}", routes.len());
                    file.text.extend(writes.iter().map(|(address, value)| format!("{address:#07x} {value:#010x}\n")));
                    file.slowed += slowed;
                }
                Err(refusal) => {
                    file.refused += 1;
                    let _ = writeln!(file.text, "refused {guid:#018x} {refusal}");
                }
            }
        }
        Ok(file)
    }

    fn routes(&self, subnet: &Subnet, switch: usize, spread: Option<&Spread>) -> Vec<Route> {
        // A core has no port of its own, as port 0 is.
        let port = |lid| self.port(switch, lid)?.checked_sub(1).map(u16::from);
        let mut routes: Vec<_> =
            (0..=subnet.lid_map().top()).map(|lid| port(lid).map_or(Route::None, Route::Port)).collect();
        let Some(spread) = spread else { return routes };
        let (mut groups, mut members) = (HashSet::new(), 0);
        for (host, Endpoint { lids, .. }) in subnet.hosts.iter().enumerate() {
            let ports: Vec<_> =
                spread.channels(switch, host).map(|it| u16::from(subnet.channels[it].port) - 1).collect();
            // Once the members are used up, a LID that would need a new group keeps its one port.
            if ports.len() > 1 && members + ports.len() <= MEMBERS && groups.insert(ports.clone()) {
                members += ports.len();
            }
            if groups.contains(&ports) {
                routes[usize::from(lids.start)] = Route::Group(ports);
            }
        }
        routes
    }
}

impl Subnet {
    /// A switch's cables by the core's ports, up to the last that leads to another node.
    fn cables(&self, switch: usize, usual: Cable) -> Vec<Cable> {
        let hosts = self.hosts.iter().filter(|host| host.switch == switch).map(|it| (it.port, it.rate, it.delay));
        let trunks = self.channels[self.exits(switch)].iter().filter(|channel| channel.to != switch);
        let mut cables = vec![None; 2];
        for (port, rate, delay) in hosts.chain(trunks.map(|it| (it.port, it.rate, it.delay))) {
            cables.resize(cables.len().max(port.into()), None);
            cables[usize::from(port) - 1] =
                Some(Cable { rate: rate.unwrap_or(usual.rate), delay: delay.unwrap_or(usual.delay) });
        }
        // A port without a cable is set up like the first with one, so that it asks for no more than those do.
        let spare = cables.iter().flatten().next().copied().unwrap_or(usual);
        cables.into_iter().map(|cable| cable.unwrap_or(spare)).collect()
    }
}
