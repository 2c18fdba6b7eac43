use crate::Packing;
use crate::subnet::tests::discovery;
use crate::subnet::{Order, Rule, Subnet};

#[test]
fn a_subnet_comes_back_from_its_records_but_for_the_rates() {
    let mut subnet =
        Subnet::parse(&discovery(&[2, 0, 1], &[(0, 1), (0, 1), (1, 1), (1, 2)]).replace("4xSDR", "")).unwrap();
    subnet.readdress(&[8, 1, 2], Packing::SortedBlocks).unwrap();
    assert_eq!(format!("{:?}", Subnet::parse(&subnet.records().unwrap()).unwrap()), format!("{subnet:?}"));
    subnet.readdress(&[8, 1, 3], Packing::SortedBlocks).unwrap();
    assert_eq!(subnet.records(), None);
}

#[test]
fn registers_load_each_lid_and_start_forwarding_last_unless_a_route_is_beyond_the_cores_ports() {
    let registers = |port: u8| {
        let text = format!("Switch 40 \"one\" # lid 1\nCa 1 \"a\"\n[1] \"one\"[{port}] # lid 3\n");
        let subnet = Subnet::parse(&text).unwrap();
        subnet.route(Rule::Forced).1.registers(&subnet)
    };
    let expected = "weir_switch registers version 1\n\n# \"one\"\nswitch 0x0000000000200000 ports 32 lids 4\n\
                    0x40000 0x00000000\n0x40004 0x00000000\n0x40008 0x00000000\n0x4000c 0x0001001f\n0x00108 0x00000004\n";
    assert_eq!(registers(32), (expected.into(), 0));
    let (text, refused) = registers(33);
    let refusal = "refused 0x0000000000200000 the number of ports is 33, but the hardware switch needs 2 to 32\n";
    assert!(refused == 1 && text.ends_with(refusal), "{text}");
}

#[test]
fn the_picture_has_each_bundle_of_cables_once_with_its_arrow_towards_the_root() {
    let subnet = Subnet::parse(&discovery(&[1, 0, 2], &[(0, 1), (0, 1), (1, 2), (2, 0), (2, 2)])).unwrap();
    let picture = subnet.picture(&Order::BreadthFirst(1));
    let expected = [
        "  s0 [label=\"sw #0\\nLID 900, 1 host\"]",
        "  s1 [label=\"sw #1\\nLID 901\", fillcolor=lightblue]",
        "  s2 [label=\"sw #2\\nLID 902, 2 hosts\"]",
        "  s0 -> s2 [dir=back, constraint=false]",
        "  s1 -> s0 [dir=back, label=\" 2\", penwidth=2]",
        "  s1 -> s2 [dir=back]",
        "  s2 -> s2 [dir=none, constraint=false]",
    ];
    assert_eq!(picture.lines().filter(|line| line.starts_with("  s")).collect::<Vec<_>>(), expected);
}
