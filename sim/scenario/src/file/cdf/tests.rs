use super::*;

fn clean() -> Sizes {
    parse("0 0\n4000 22.93\n1000000 100\n").unwrap().0
}

#[test]
fn every_way_to_save_a_distribution_gives_the_same_one() {
    assert!((clean().mean() - (2000.0 * 0.2293 + 502_000.0 * 0.7707)).abs() < 1e-6);
    for text in [
        "0 0\r\n4000 22.93\r\n1000000 100.0",
        "Hadoop 2015\r0 0\r4000 22.93\r1000000 100\r",
        "0 0\n4KB 22.93\n1,000,000 100\n",
        "0 0\n4000 0.2293\n1e+06 1\n",
        "# measured in 2019\n\n  0\t0\n4000.0   22.93 # the knee\n\n1000000\t100\n\n",
        "Sizes of 2019,\nbytes,percent\n0,0\n4000,22.93\n,\n1000000, 100,\n",
        "bytes;share\n0;0%\n4000;22,93 %\n1000000;100%\n",
        "\"0\",\"0\"\n\"4000\",\"22,93\"\n\"1000000\",\"100\"\n",
        "Flows up to 1 MB\n# mean 387 KB\npacket size,cdf\n0,0\n4 KB, 22.93\n1 MB, 100\n",
        // Other numbers show which mark parts thousands.
        "0,0\n\"4,000\",22.93\n\"1,000,000\",100\n",
        "0;0\n4.000;22,93\n1.000.000;100\n",
        "0;0\n4 000;22,93\n1 000 000;100\n",
        // Empty and further columns.
        ",size,,cdf,\n,0,,0,\n,4000,,22.93,\n,1000000,,100,\n",
        "size,note,cdf\n0,NA,0\n4000,-,22.93\n1000000,NaN,100\n",
        "size,cdf,note\n0,0,\n4000,22.93,the knee\n1000000,100,checked\n",
        ",bytes,cdf\n0,0,0\n1,4000,22.93\n2,1000000,100\n",
        "\"\",\"size\",\"cdf\"\n\"1\",0,0\n\"2\",4000,22.93\n\"3\",1e+06,100\n",
        "cdf,bytes\n0,0\n22.93,4000\n100,1000000\n",
        "# bytes\n0 1 0\n4000 1 0.2293\n1000000 1 1\n",
        // Other units.
        "size_kb share\n0 0\n4 22.93\n1000 100",
        "Size,CDF\n(MB),(%)\n0,0\n0.004,22.93\n1,100",
        "flowSizeKBytes;cdf\n0;0\n4;22,93\n1000;100",
        "bits,cdf\n0,0\n32000,22.93\n8000000,100",
        "# packets (500 B)\n0 1 0\n8 1 0.2293\n2000 1 1",
    ] {
        assert_eq!(parse(text), Ok((clean(), Vec::new())), "{text}");
    }
}

#[test]
fn a_last_share_that_is_nearly_whole_is_scaled() {
    for (last, warnings) in [("0.999999", 0), ("0.9999", 0), ("1.00001", 0), ("99.99", 0), ("99.8", 1), ("1.002", 1)] {
        let (sizes, said) = parse(&format!("0 0\n1000 {last}")).unwrap();
        assert_eq!((sizes.mean(), said.len()), (500.0, warnings), "{last}");
    }
}

#[test]
fn sizes_that_may_not_be_bytes_draw_a_warning() {
    for (text, doubt) in [
        ("100 1 0\n5000 1 0.6\n200000 1 1", "often count packets"),
        ("# web search, counted in packets\n100 0\n5000 0.6\n200000 1", "line 1 speaks of \"packets\""),
        ("size (quanta),cdf\n100,0\n5000,0.6\n200000,1", "line 1 calls them \"size quanta\""),
        ("size x1000,cdf\n100,0\n5000,0.6\n200000,1", "line 1 calls them"),
    ] {
        let (sizes, warnings) = parse(text).unwrap();
        assert_eq!(sizes.mean(), 2550.0 * 0.6 + 102_500.0 * 0.4);
        assert!(matches!(&warnings[..], [only] if only.contains(doubt)), "{warnings:?}");
    }
    assert!(parse("0.5 0\n30 1").unwrap().1[0].contains("small fractions"));
}

#[test]
fn what_is_no_distribution_is_refused_with_its_cause() {
    for (text, cause) in [
        ("", "no sizes"),
        ("0 0\n10 50", "end at 50"),
        ("0 0\n10 99", "end at 99"),
        ("0 0\n10 60\n20 40\n30 100", "`20 40` follows `10 60`"),
        ("0 0\n10 60\n5 100", "`5 100` follows `10 60`"),
        ("0 0\n4,000 100", "line 2: expected a size in bytes, in plain digits"),
        ("0 0\n4.000 100", "line 2: expected a size in bytes, in plain digits"),
        ("packets,cdf\n1,0\n10,1", "line 1 speaks of \"packets\", so its sizes may not be bytes"),
        ("# size_pkts cdf\n1 0\n10 1", "speaks of \"pkts\""),
        ("Web search in kilobytes\n1 0\n10 1", "speaks of \"kilobytes\""),
        ("bytes (thousands),cdf\n1,0\n10,1", "speaks of \"thousands\""),
        ("size (Mb),cdf\n1,0\n10,1", "bytes or bits"),
        ("1 pkts 0\n10 pkts 1", "found \"1 pkts 0\""),
        ("size (B),cdf of flows,cdf of bytes\n1000,0.9,0.1\n3000,1,1", "whether \"cdf of flows\" is meant"),
        ("from (B),to (B),cdf\n100,1000,0.5\n1000,3000,1", "whether \"to (B)\" is meant"),
        ("0,0\n#N/A,0.5\n10,1", "line 2: expected a size in bytes, but found \"#N/A\""),
        ("-5 0\n10 100", "line 1"),
        ("0 0\n10 NaN", "line 2: expected a share"),
        ("0 0\nten 50\n20 100", "line 2"),
        ("0 0\n4 500 100", "found \"4 500 100\""),
        ("1 000 0\n4 000 100", "found \"1 000 0\""),
        ("0 0\n1e30 100", "2^50"),
        ("0 100", "not all be 0"),
    ] {
        let error = parse(text).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
