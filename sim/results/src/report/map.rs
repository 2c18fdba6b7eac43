//! The topology as a picture, with each link coloured by its load.

use std::f64::consts::TAU;

use itertools::Itertools;
use weir_report::page::Section;
use weir_routing::{NodeId, Topology};

use crate::{LinkLoad, Results};

const WIDTH: f64 = 860.0;
const MARGIN: f64 = 24.0;
const ROW: f64 = 110.0;
/// Of more links only the busiest are drawn, which keeps the page small.
const MOST_LINKS: usize = 2000;
/// In a row of more nodes they are not drawn, and of more than the next they have no numbers.
const MOST_DRAWN: usize = 160;
const MOST_NUMBERED: usize = 36;
const LISTED: usize = 5;
/// For each fifth of a link's rate. They darken, so that they keep their order without colour too.
const COLOURS: [&str; 5] = ["#c3cad2", "#fdc070", "#f8863a", "#d7301f", "#6b0000"];

type Place = (f64, f64);

pub(super) fn section(results: &Results) -> Section {
    let topology = &results.setup().topology;
    let cable = |LinkLoad { hop, .. }: &LinkLoad| {
        let far_port = topology.ports(NodeId(hop.node))[usize::from(hop.port)].peer_port;
        (hop.node, hop.port).min((hop.peer, far_port))
    };
    let loads: Vec<_> = results.loads().sorted_by(|a, b| b.load.total_cmp(&a.load)).collect();
    let cables: Vec<_> = loads.iter().copied().unique_by(cable).take(MOST_LINKS).collect();
    let mut text =
        String::from("Each link has the colour of its busier direction. Circles are hosts, and squares switches.");
    if 2 * cables.len() < loads.len() {
        text += &format!(" Of {} links, the {MOST_LINKS} busiest are drawn.", loads.len() / 2);
    }
    let rows = loads.iter().take(LISTED).map(|it| vec![results.link(it.hop), format!("{:.1}", 100.0 * it.load)]);
    let table = [vec!["The busiest links".into(), "Load (%)".into()]].into_iter().chain(rows).collect();
    Section::new("Topology").text(&text).svg(draw(results, &cables)).table(table)
}

/// The hosts, in the order of their switches, and then each tier of switches.
fn rows(topology: &Topology) -> Vec<Vec<NodeId>> {
    let (tiers, switch_of) = (topology.tiers(), |host: &NodeId| topology.ports(*host).first().map(|port| port.peer));
    let switches = topology.switches().into_group_map_by(|switch| tiers[switch.index()]);
    let switches = switches.into_iter().sorted().map(|(_, tier)| tier);
    [topology.hosts().sorted_by_key(switch_of).collect()].into_iter().chain(switches).collect()
}

/// Each node's place, and the picture's height. Rows are rings if links within one would hide each other.
fn lay_out(topology: &Topology, rows: &[Vec<NodeId>]) -> (Vec<Place>, f64) {
    let is_joined = |row: &Vec<NodeId>| {
        let mut peers = row.iter().flat_map(|&node| topology.ports(node)).map(|port| port.peer);
        row.len() > 2 && peers.any(|peer| row.binary_search(&peer).is_ok())
    };
    let (in_rings, last) = (rows[1..].iter().any(is_joined), (rows.len() - 1).max(1) as f64);
    let height = if in_rings { 560.0 } else { 2.0 * MARGIN + (ROW * last).min(600.0) };
    let mut places = vec![Place::default(); topology.nodes().len()];
    for (level, row) in rows.iter().enumerate() {
        for (index, node) in row.iter().enumerate() {
            let (along, up) = ((index as f64 + 0.5) / row.len() as f64, level as f64 / last);
            places[node.index()] = if in_rings {
                let radius = (height / 2.0 - MARGIN) * (1.0 - up * last / (last + 3.0));
                (WIDTH / 2.0 + radius * (TAU * along).sin(), height / 2.0 - radius * (TAU * along).cos())
            } else {
                (WIDTH * along, height - MARGIN - up * (height - 2.0 * MARGIN))
            };
        }
    }
    (places, height)
}

fn draw(results: &Results, cables: &[LinkLoad]) -> String {
    let topology = &results.setup().topology;
    let rows = rows(topology);
    let (places, height) = lay_out(topology, &rows);
    let thickness = if cables.len() > 200 { 1 } else { 3 };
    let lines = cables.iter().rev().map(|&LinkLoad { hop, load }| {
        let [(x1, y1), (x2, y2)] = [hop.node, hop.peer].map(|node| places[node as usize]);
        let colour = COLOURS[((load * COLOURS.len() as f64) as usize).min(COLOURS.len() - 1)];
        let title = format!("<title>{}: {:.0}%</title>", results.link(hop), 100.0 * load);
        format!(
            r#"<path d="M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}" stroke="{colour}" stroke-width="{thickness}">{title}</path>"#
        )
    });
    let drawn = rows.iter().filter(|row| row.len() <= MOST_DRAWN);
    let nodes = drawn.flat_map(|row| row.iter().map(|&node| (node, row.len()))).map(|(node, in_row)| {
        let ((x, y), half) = (places[node.index()], if in_row <= MOST_NUMBERED { 11.0 } else { 2.5 });
        let (left, top, side, round) = (x - half, y - half, 2.0 * half, if topology.is_switch(node) { 0.0 } else { half });
        let shape = format!(r#"<rect x="{left:.1}" y="{top:.1}" width="{side}" height="{side}" rx="{round}" fill="white" stroke="black"/>"#);
        let number = format!(r#"<text x="{x:.1}" y="{:.1}" font-size="10" text-anchor="middle">{node}</text>"#, y + 3.5);
        if in_row <= MOST_NUMBERED { shape + &number } else { shape }
    });
    let legend = COLOURS.iter().enumerate().map(|(index, colour)| {
        let (x, y, from, to) = (70 + 150 * index, height + 16.0, 20 * index, 20 * (index + 1));
        let label = format!(r#"<text x="{}" y="{}" font-size="13">{from} to {to}%</text>"#, x + 38, y + 5.0);
        format!(r#"<path d="M{x} {y}h30" stroke="{colour}" stroke-width="6"/>{label}"#)
    });
    let (content, height) = (lines.chain(nodes).chain(legend).join("\n"), height + 36.0);
    format!(
        r#"<svg width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" font-family="sans-serif">{content}</svg>"#
    )
}
