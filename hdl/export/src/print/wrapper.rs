//! Writes a module that only wires two tops together.

use super::{assemble, commented, listed, range};
use crate::ports::{Direction, Port, Top};

/// The text, after its name, of a module that holds `front` and `core`. The ports of `front` that begin with `from`
/// lead to those of `core` that begin with `to`. All others are the module's own, and the two share those of one name.
pub(crate) fn wrapper(front: &Top, from: &str, core: &Top, to: &str) -> String {
    let (mut ports, mut wires, mut instances) = (Vec::<(&Port, &Vec<String>)>::new(), Vec::new(), Vec::new());
    for (top, instance, joined) in [(front, "u_front", from), (core, "u_core", to)] {
        let mut connections = Vec::new();
        for (port, comment) in top.ports.iter().zip(&top.port_comments) {
            let wire = port.name.strip_prefix(joined).map(|rest| format!("joined_{rest}"));
            match &wire {
                Some(wire) if port.direction == Direction::Output => {
                    wires.push(format!("wire {}{wire};", range(port.width)));
                }
                None if ports.iter().all(|(known, _)| known.name != port.name) => ports.push((port, comment)),
                _ => {}
            }
            connections.push(format!(".{}({})", port.name, wire.as_ref().unwrap_or(&port.name)));
        }
        instances.push(
            [vec![format!("{} {instance} (", top.name)], listed(connections.into_iter()), vec![");".into()]].concat(),
        );
    }
    let declarations = ports.iter().map(|(port, comment)| {
        let direction = if port.direction == Direction::Output { "output" } else { "input " };
        commented(comment, format!("{direction} wire {}{}", range(port.width), port.name))
    });
    assemble(&listed(declarations), &[vec![wires], instances].concat())
}
