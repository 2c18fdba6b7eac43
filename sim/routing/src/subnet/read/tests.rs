use super::*;
use crate::subnet::tests::discovery;

/// Two switches, an adapter with both ports cabled, and one with a `#` in its name.
const DEFAULT_FORM: &str = r#"Switch 8 "S-0000000000200000" # "left" base port 0 lid 1 lmc 0
[1] "H-0000000000100000"[1](100001) # "twin" lid 3 4xQDR
[3] "S-0000000000200001"[4] # "right" lid 2 4xEDR

Switch 8 "S-0000000000200001" # "right" enhanced port 0 lid 2 lmc 0
[1] "H-0000000000100000"[2](100002) # "twin" lid 4 4xQDR
[2][ext 7] "H-0000000000100003"[1](100004) # "node #7, lid 9" lid 5 1xSDR
[4] "S-0000000000200000"[3] # "left" lid 1 4xFDR

Ca 2 "H-0000000000100000" # "twin"
[1](100001) "S-0000000000200000"[1] # lid 3 lmc 0 "left" lid 1 4xQDR
[2](100002) "S-0000000000200001"[1] # lid 4 lmc 0 "right" lid 2 4xQDR

Ca 1 "H-0000000000100003" # "node #7, lid 9"
[1](100004) "S-0000000000200001"[2][ext 7] # lid 5 lmc 0 "right" lid 2 1xSDR
"#;

const PORT_FORM: &str = "DR path slid 0; dlid 0; 0,1 -> new Switch {0000000000200000} portnum 0 lid 0-0 \"\"
CA 5 1 0x0000000000100004 1x SDR - SW 2 2 0x0000000000200001 ( 'node #7, lid 9' - 'right' )
SW 2 8 0x0000000000200001 4x ???                             'right'
SW 2 4 0x0000000000200001 4x FDR - SW 1 3 0x0000000000200000 ( 'right' - 'left' )
SW 2 2 0x0000000000200001 1x SDR - CA 5 1 0x0000000000100004 ( 'right' - 'node #7, lid 9' )
SW 2 1 0x0000000000200001 4x QDR - CA 4 2 0x0000000000100002 ( 'right' - 'twin' )
CA 4 2 0x0000000000100002 4x QDR - SW 2 1 0x0000000000200001 ( 'twin' - 'right' )
CA 3 1 0x0000000000100001 4x QDR - SW 1 1 0x0000000000200000 ( 'twin' - 'left' )
SW 1 3 0x0000000000200000 4x EDR - SW 2 4 0x0000000000200001 ( 'left' - 'right' )
SW 1 1 0x0000000000200000 4x QDR - CA 3 1 0x0000000000100001 ( 'left' - 'twin' )
";

const NET_FILE: &str = r#"# A comment.
Switch 8 "left"
[1] "twin"
[3] "right"[4] w=2
Switch 8 "right"
[1] "twin"[2]
[2] "last" [1]
[4] "left"[3]
Hca 2 "twin"
[1] "left"[1]
[2] "right"[1]
Hca 2 "spare"
caguid=0x500
Ca 1 "last"
[1] "right"[2]
"#;

fn shown(text: &str) -> String {
    format!("{:?}", Subnet::parse(text).unwrap())
}

fn hosts(subnet: &Subnet) -> Vec<(u64, &str, u16, usize, u8)> {
    subnet.hosts.iter().map(|it| (it.guid, it.name.as_str(), it.lids.start, it.switch, it.port)).collect()
}

#[test]
fn both_forms_of_ibnetdiscover_give_the_same_hosts_cables_and_rates() {
    let subnet = Subnet::parse(DEFAULT_FORM).unwrap();
    let expected = [(0x100001, "twin", 3, 0, 1), (0x100002, "twin", 4, 1, 1), (0x100004, "node #7, lid 9", 5, 1, 2)];
    assert_eq!(hosts(&subnet), expected);
    assert!(subnet.hosts.iter().map(|it| it.rate).eq([40_000, 40_000, 2_500].map(Rate::mbps).map(Some)));
    let cables: Vec<_> = subnet.channels.iter().map(|it| (it.port, it.peer_port, it.rate)).collect();
    assert_eq!(cables, [(3, 4, Some(Rate::gbps(56))), (4, 3, Some(Rate::gbps(56)))]);
    assert_eq!(shown(PORT_FORM), shown(DEFAULT_FORM));
}

#[test]
fn the_form_without_an_lmc_has_the_one_that_its_lids_are_spaced_for() {
    let lmc = |switch: u16, hosts: &[u16]| {
        let cable = |(port, lid)| {
            let (near, far) = (format!("SW {switch} {port} 0x20"), format!("CA {lid} 1 0x10{port}"));
            format!("{near} 4x QDR - {far}\n{far} 4x QDR - {near}\n")
        };
        Subnet::parse(&(1..).zip(hosts).map(cable).collect::<String>()).unwrap().lmc().unwrap()
    };
    assert_eq!(lmc(1, &[4, 8, 12, 20]), 2);
    assert_eq!(lmc(1, &[4, 8, 12, 20, 0]), 2);
    assert_eq!(lmc(6, &[4, 8, 12, 20]), 1);
    assert_eq!(lmc(1, &[256, 512, 768, 1024]), 7);
    assert_eq!([lmc(5, &[4, 8, 12, 20]), lmc(1, &[4, 8, 12, 21]), lmc(1, &[4, 8])], [0; 3]);
}

#[test]
fn a_net_file_gets_the_guids_that_ibsim_gives() {
    let subnet = Subnet::parse(NET_FILE).unwrap();
    assert_eq!(hosts(&subnet), [(0x501, "last", 0, 1, 2), (0x100001, "twin", 0, 0, 1), (0x100002, "twin", 0, 1, 1)]);
    assert_eq!([subnet.switch(0), subnet.switch(1)], [("left", 0x200000), ("right", 0x200001)]);
}

#[test]
fn the_order_of_records_changes_nothing_even_where_lids_clash() {
    let text = DEFAULT_FORM.replace("lid 5 lmc", "lid 3 lmc");
    let reversed: Vec<_> = text.rsplit("\n\n").collect();
    let [one, other] = [text.clone(), reversed.join("\n")].map(|text| {
        let mut subnet = Subnet::parse(&text).unwrap();
        assert_eq!(subnet.mend_lids(), Ok(1));
        format!("{subnet:?}")
    });
    assert_eq!(one, other);
}

#[test]
fn a_file_cut_anywhere_is_refused_or_loses_no_host() {
    for text in [DEFAULT_FORM, PORT_FORM, NET_FILE] {
        for subnet in (0..text.len()).filter_map(|end| Subnet::parse(&text[..end]).ok()) {
            assert!(subnet.hosts.len() == 3 || subnet.hosts.is_empty() && subnet.switches.len() == 1, "{subnet:?}");
        }
    }
}

#[test]
fn a_fault_is_named_with_its_line() {
    let change = |from, to| DEFAULT_FORM.replacen(from, to, 1);
    for (text, cause) in [
        (change("lid 3 lmc 0", "lid 3 lmc 8"), "line 11: the LMC is \"8\", but must be 0 to 7"),
        (change("lid 3 lmc 0", "lid 70000 lmc 0"), "line 11: \"70000\" is no LID"),
        (change("[2](100002) \"S", "[2](100001) \"S"), "line 12: the port of line 11 has the GUID 0x100001 too"),
        (change("[3] \"S", "[1] \"S"), "line 3: port 1 is also listed on line 2"),
        (DEFAULT_FORM.repeat(2), "line 16: \"S-0000000000200000\" is also listed on line 1"),
        (change("left", &"x".repeat(257)), "line 1: a name has at most 256 bytes"),
        (NET_FILE.replace("Ca 1 \"last", "Ca 1 \"lost"), "line 7: \"last\" is not listed itself"),
        (NET_FILE.replace("# A comment.", "include \"more\""), "line 1: ibsim's \"include\" is not supported"),
        (format!("{NET_FILE}Ca 1 \"a\"\n[1] \"b\"\nCa 1 \"b\"\n[1] \"a\""), "line 17: \"b\" is no switch"),
        (format!("{NET_FILE}Ca 1 \"a\"\n[1] \"left\"[7]\nCa 1 \"b\"\n[1] \"left\"[7]"), "the cable of line 17"),
        (PORT_FORM.replace("SW 2 8", "SW 7 8"), "line 4: line 3 gives 0x0000000000200001 another kind or LID"),
        (PORT_FORM.replace("SW 2 8", "SW 2 x"), "line 3: expected SW or CA"),
    ] {
        let error = Subnet::parse(&text).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let chain = |switches| discovery(&vec![0; switches], &(1..switches).map(|it| (it - 1, it)).collect::<Vec<_>>());
    let error = |text: String| Subnet::parse(&text).and_then(|mut it| it.mend_lids()).unwrap_err().to_string();
    assert_eq!(Subnet::parse(&chain(2048)).unwrap().mend_lids(), Ok(0));
    assert_eq!(error(chain(2049)), "it has 2049 switches, but the limit is 2048");
    assert!(error(chain(2048).replace("lid 900 ", "lid 16385 ")).contains("entries of tables"));
    assert!(error(" ".repeat(Subnet::MAX_TEXT + 1)).contains("bytes, but the limit is 67108864"));
}

#[test]
fn misaligned_lids_are_mended_and_only_missing_or_clashing_ones_keep_tables_from_being_judged() {
    let with = |lid| Subnet::parse(&discovery(&[2], &[]).replace("lid 8 lmc", &format!("lid {lid} lmc"))).unwrap();
    let mut misaligned = with(9);
    assert_eq!((misaligned.verify_lids(), misaligned.lmc()), (Ok(()), None));
    assert_eq!((misaligned.mend_lids(), misaligned.lmc()), (Ok(1), Some(2)));
    assert_eq!(misaligned.hosts[1].lids, 8..12);
    assert_eq!(with(0xc000).verify_lids(), Err(Error::NoLid("host2".into())));
    assert_eq!(with(7).verify_lids(), Err(Error::Clash(7, "host1".into(), "host2".into())));
    assert_eq!(with(900).verify_lids(), Err(Error::Clash(900, "host2".into(), "sw #0".into())));
}

#[test]
fn an_lmc_keeps_the_base_lids_only_if_they_have_room_for_it() {
    let mut subnet = Subnet::parse(&discovery(&[2], &[]).replace("lmc 2", "lmc 0")).unwrap();
    assert!(!subnet.try_lmc(3) && !subnet.try_lmc(200) && subnet.lmc() == Some(0));
    assert!(subnet.try_lmc(2));
    assert_eq!(subnet.lid_map().ranges(), [4..8, 8..12, 900..901]);
}

#[test]
fn counts_read_alike_as_typed_or_saved() {
    let subnet = Subnet::parse(DEFAULT_FORM).unwrap();
    for text in [
        "twin 2\nnode #7, lid 9 5",
        "# counts\n  TWIN = 2 # was 4\n\nnode: 5\n",
        "\u{feff}LID plan,,\r\nhost,count,\r\ntwin,2,\r\n,,\r\n\"node #7, lid 9\",5,\r\n",
        "\"guid\";\"lids\"\n\"0x100001\";\"2\"\n\"0000:0000:0010:0002\";\"2.0\"\n\"100004\";\"5\"",
        "Count,rack,name,GUID\r2,7,twin,0x100001\r2,7,twin,0x100002\r5 # new,8,node,",
        "guid\thost\tLID count\track\n\ttwin\t2\t7\n0x100004\t\t5\t",
        "0X0000000000100004\t5\ntwin\t2\ntwin\t2",
    ] {
        assert_eq!(subnet.lid_counts(text, 1), Ok(vec![2, 2, 5]), "{text}");
    }
    assert_eq!(subnet.lid_counts("0x100002 128", 4), Ok(vec![4, 128, 4]));
    for (text, cause) in [
        ("twine 2 # a slip", "line 1: expected a host and then a count, but no host is called \"twine\""),
        ("twin 2\n1.00E+05,3", "line 2: expected a host and then a count, but no host is called \"1.00E+05\""),
        ("twin 129", "line 1: the count is \"129\", but a port has 1 to 128 LIDs"),
        ("twin,2.5", "the count is \"2.5\""),
        ("twin,\nnode,2", "the count is \"\""),
        ("twin 2\n0x100001 4", "line 2: line 1 gives \"twin\" another count"),
        ("host,count,rack\ntwin,,7", "line 2: the count is \"\""),
        ("host,rack,count\ntwin,7", "line 2: the count is \"\""),
        ("host,lmc\ntwin,2", "line 1: expected counts of LIDs, not LMCs"),
        ("host,count", "it has no row"),
    ] {
        let error = subnet.lid_counts(text, 1).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_switch_is_found_by_its_guid_or_a_name_that_is_its_alone() {
    let subnet = Subnet::parse(DEFAULT_FORM).unwrap();
    assert_eq!(["right", "0x200001", "200000"].map(|key| subnet.find_switch(key)), [Ok(1), Ok(1), Ok(0)]);
    assert_eq!(subnet.find_switch("twin"), Err(Error::NoSwitch("twin".into())));
    let twins = Subnet::parse(&DEFAULT_FORM.replace("right", "left")).unwrap();
    assert_eq!(twins.find_switch("left"), Err(Error::Ambiguous("left".into(), 0x200000)));
}
