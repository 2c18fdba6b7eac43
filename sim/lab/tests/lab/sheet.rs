//! Flows from a spreadsheet's CSV.

use weir_fabric::Verb;

use super::*;

fn with(csv: &str, changes: &str) -> Result<Scenario, String> {
    let folder = tempfile::tempdir().unwrap();
    let scenario = "version = 1\ntopology = { kind = 'star', hosts = 17, rate = '100G', delay = '1us' }\n\
                    traffic = [{ kind = 'file', path = 'flows.csv' }]";
    fs::write(folder.path().join("a.toml"), scenario).unwrap();
    fs::write(folder.path().join("flows.csv"), csv).unwrap();
    load(folder.path().join("a.toml"), &sets(changes))
}

#[test]
fn every_way_to_save_a_sheet_gives_the_same_flows() {
    for csv in [
        "from,to,size,start\n0,1,1500,0\n2,3,2MB,2.5us\n",
        "\u{feff}Start (µs);Size [KB];Destination;Source\r\n0;1,5;1;0\r\n2,5;2000;3;2\r\n",
        "2024 flows\n\n\tSRC\tDST\tsize_bytes\tstartNs\r\t0\t1\t1500\t\r\t\t\t\t\r\t2\t3\t2 000 000\t2500\r",
        "\"Plan, v2\",,,\n,,,\nsrc_id,dst host,Bytes,Start time in ms\n0,1,\"1,500\",0\n2,3,\"2,000,000\",0.0025\n",
        "sep=;\n# sender; receiver; Flow size (MB); time_s\n0.0; 1.0; \"1500 B\"; 0\n# next\n2; 3; 2; 2,5E-06",
        "from,to,size,start\n,,[KB],(us)\n0,1,1.5,0\n2,3,2000,2.5\n",
        "from,to,size,start_us\n0,1,1.5kb,0\nfrom,to,size,start_us\n2,3,2e6,2.5,\n",
        "from,to,size,start\n-,-,-,us\n0,1,1500,0\n2,3,2MB,2.5\n",
        "t_start_us,src,dst,size\n0,0,1,1500\n2.5,2,3,2MB\n",
        ",src,dst,size,Flow start [ns]\n0,0,1,1500,0\n1,2,3,2MB,2500\n",
        "src,dst,size,timestamp (s)\n0,1,1500,1700000000.000001\n2,3,2MB,1700000000.0000035\n",
        "src,dst,size,unixTimeNs\n0,1,1500,1.7e+18\n2,3,2MB,1700000000000002500\n",
    ] {
        let scenario = with(csv, "").unwrap();
        let flows = scenario.plan().setup().flows.iter().map(|flow| (flow.from.0, flow.to.0, flow.size.0, flow.start));
        assert_eq!(flows.collect::<Vec<_>>(), [(0, 1, 1500, Time(0)), (2, 3, 2_000_000, Time::ns(2500))], "{csv}");
        assert!(scenario.warnings().is_empty(), "{:?}", scenario.warnings());
    }
}

#[test]
fn weirs_own_flows_load_with_their_verbs_and_priorities() {
    let first = load("incast", &sets("flows.0.size=9KB flows.0.start=3us verb=send priority=4")).unwrap();
    let csv = output(&first, "flows.csv");
    assert_eq!(with(&csv, "").unwrap().plan().setup().flows, first.plan().setup().flows);
    assert_eq!(with(&csv, "verb=read").unwrap().plan().setup().flows[0].verb, Verb::Read);
}

#[test]
fn columns_that_are_not_read_are_named() {
    let scenario = with(",from,to,size,fct_us,notes\n70,0,1,5,1,\"a\nb\"\n", "").unwrap();
    let expected = r#"these columns are not read: column 1 (without a heading), "fct_us", "notes""#;
    assert!(matches!(scenario.warnings(), [only] if only.ends_with(expected)), "{:?}", scenario.warnings());
}

#[test]
fn a_column_that_looks_like_a_missing_field_is_refused_by_name() {
    for (heading, cell, field) in [
        ("strat", "1", "start"),
        ("offset_ms", "1", "start"),
        ("Zeit", "5us", "start"),
        ("inter-arrival (us)", "1", "start"),
        ("t_us,ts_us", "1,2", "start"),
        ("traffic class", "5", "priority"),
        ("type", "READ", "verb"),
        ("port", "200", "dport"),
        ("is_background", "yes", "background"),
    ] {
        let first = heading.split(',').next().unwrap();
        let cause = format!("line 1: {first:?} looks like `{field}`");
        assert_refused(with(&format!("from,to,size,{heading}\n0,1,5,{cell}\n"), ""), &cause);
    }
}

#[test]
fn a_lost_micro_sign_or_a_formulas_error_is_refused() {
    for heading in ["Start (\u{fffd}s)", "start_\u{fffd}s", "Start (?s)", "t_start_?s"] {
        assert_refused(with(&format!("from,to,size,{heading}\n0,1,5,2\n"), ""), "line ");
    }
    assert!(with("from,to,size,background?\n0,1,5,no\n", "").unwrap().warnings().is_empty());
    assert_refused(with("from,to,size\n0,1,5\n#N/A,1,5\n", ""), "line 3");
}

#[test]
fn unix_times_count_from_the_earliest_or_from_start() {
    let starts = |changes| {
        let scenario = with("src,dst,size,time_ms\n0,1,64,1700000000000.021\n1,2,64,1700000000000.001", changes);
        scenario.unwrap().plan().setup().flows.iter().map(|flow| flow.start.0 / 1_000_000).collect::<Vec<_>>()
    };
    assert_eq!(["", "traffic.0.start=0", "traffic.0.start=5us"].map(starts), [[20, 0], [20, 0], [25, 5]]);
    assert_refused(with("src,dst,size,time_s\n0,1,64,1700000000\n0,1,64,1700086400", ""), "line 3: column \"time_s\"");
}

#[test]
fn what_is_unclear_is_refused_with_its_line() {
    for (csv, cause) in [
        ("from,to,size\r\n\r\n0,1,\"1,000\"", r#"flows.csv: line 3: column "size": "1,000" may have a decimal mark"#),
        ("from;to;size (KB)\n0;1;1.000", "write 1000 or 1.0000"),
        ("from,to,size\n0,1,1,000", r#"line 2: "000" is under no heading"#),
        ("from,to,size,start\n0,1,5,2", r#"a heading such as "start (us)""#),
        ("from,to,size,start (cycles)\n0,1,5,2", r#""2 cycles" is not a time"#),
        ("from,to,size_Mb\n0,1,5", "write 5MB or 5Mbit"),
        ("from,to,size\n0,,5", r#"line 2: column "to": its cell is empty"#),
        ("from,to,size,time_s\n0,1,5,1700000000\n0,1,5,", r#"line 3: column "time_s": its cell is empty"#),
        ("from,to,size\nTotal,1,5", r#""Total" is not a host's number"#),
        ("from,to,size,note\n0,1,5,\"a\n0,1,5,b\n", "line 2: a quote is never closed"),
        ("from,to,sise\n0,1,5", r#""sise" (did you mean "size"?)"#),
        ("from,src,to,size\n0,0,1,5", r#"line 1: both "from" and "src" give `from`"#),
        ("0,1,5\n", "nor with headings such as"),
        ("from,to,size\r0,1,5\r\r0,99,5", "flows.csv: line 4: flow 1: there is no node 99"),
    ] {
        assert_refused(with(csv, ""), cause);
    }
}
