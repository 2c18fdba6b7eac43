//! The register writes that load the tables into `weir_switch` cores.

use std::fmt::Write;

use weir_model::switch::{Capacity, Route, forwarding_writes};

use crate::subnet::{Endpoint, Lfts, Subnet};

const HEADING: &str = "weir_switch registers version 1";

impl Lfts {
    /// For each switch, the writes that load its table and start forwarding. InfiniBand's port p is the core's p - 1.
    ///
    /// A switch that no core can stand for gets a line that says why. The second value counts those.
    pub fn registers(&self, subnet: &Subnet) -> (String, usize) {
        let (mut text, mut refused, top) = (format!("{HEADING}\n"), 0, subnet.lid_map().top());
        for (switch, Endpoint { guid, name, .. }) in subnet.switches.iter().enumerate() {
            // A core has no port of its own, as port 0 is.
            let port = |lid| self.port(switch, lid)?.checked_sub(1).map(u16::from);
            let routes: Vec<_> = (0..=top).map(|lid| port(lid).map_or(Route::None, Route::Port)).collect();
            let ports = (0..=top).filter_map(port).fold(2, |ports, port| ports.max(usize::from(port) + 1));
            let capacity = Capacity::default().with_ports(ports).and_then(|it| it.with_lids(routes.len()));
            let _ = writeln!(text, "\n# {name:?}");
            match capacity.and_then(|capacity| forwarding_writes(&routes, &capacity)) {
                Ok(writes) => {
                    let _ = writeln!(text, "switch {guid:#018x} ports {ports} lids {}", routes.len());
                    text.extend(writes.iter().map(|(address, value)| format!("{address:#07x} {value:#010x}\n")));
                }
                Err(refusal) => {
                    refused += 1;
                    let _ = writeln!(text, "refused {guid:#018x} {refusal}");
                }
            }
        }
        (text, refused)
    }
}
