use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::units::{Psn, Rate, Time};

fn hex(frame: Frame) -> String {
    frame.to_vec().iter().map(|byte| format!("{byte:02x}")).collect()
}

fn write(payload_len: u16, vlan: Option<Vlan>) -> Roce {
    let path = Path { vlan, source_port: 0xc001, ..Path::between(Lid(1), Lid(0x102), 24) };
    let bth =
        Bth { opcode: Opcode::WRITE_ONLY, dest_qp: 0x123, ack_request: true, psn: Psn::new(0xff_fffe), tokens: 0 };
    Roce { reth: Reth { address: 0x1000, key: 9, length: payload_len.into() }, payload_len, ..Roce::new(path, bth) }
}

fn over_ipv6(roce: Roce) -> Roce {
    let [source_ip, dest_ip] = ["2001:db8::1", "fd00:1:2:3:4:5:6:7"].map(|address| address.parse().unwrap());
    Roce { path: Path { source_ip, dest_ip, ..roce.path }, ..roce }
}

#[test]
fn a_cnp_and_a_tagged_write_have_the_bytes_that_scapy_builds() {
    let cnp = "020000000102020000000001080045c2003c00004000401124ed0a0000010a000102000012b70028\
               00008100ffff400001230000000000000000000000000000000000000000e4cca7d0";
    assert_eq!(hex(Frame::Roce(Roce::cnp(Path::between(Lid(1), Lid(0x102), CONTROL_DSCP), 0x123))), cnp);
    let tagged = "0200000001020200000000018100a00708004562004400004000401125450a0000010a000102c001\
                  12b7003000000a30ffff0000012380fffffe00000000000010000000000900000005000000000000\
                  0000c62303e7";
    assert_eq!(hex(Frame::Roce(write(5, Some(Vlan { priority: 5, id: 7 })))), tagged);
}

#[test]
fn an_ipv6_cnp_has_the_bytes_that_scapy_builds() {
    let path = Path { vlan: Some(Vlan { priority: 5, id: 7 }), ..Path::between(Lid(1), Lid(0x102), CONTROL_DSCP) };
    let cnp = "0200000001020200000000018100a00786dd6c2000000028114020010db80000000000000000000000\
               01fd000001000200030004000500060007000012b7002800008100ffff400001230000000000000000\
               000000000000000000000000b2229d46";
    assert_eq!(hex(Frame::Roce(over_ipv6(Roce::cnp(path, 0x123)))), cnp);
}

#[test]
fn a_tag_overrides_the_dscp_as_priority() {
    assert_eq!(write(0, None).path.priority(), 3);
    assert_eq!(write(0, Some(Vlan { priority: 5, id: 7 })).path.priority(), 5);
}

#[test]
fn a_pause_names_one_priority() {
    let pfc = Pfc::new(Lid(9).mac(), 3, 0x1234);
    assert!(hex(Frame::Pfc(pfc)).starts_with("0180c200000102000000000988080101000800000000000012340000"));
    assert_eq!(Frame::parse(&Frame::Pfc(pfc).to_vec()), Ok(Frame::Pfc(pfc)));
    assert_eq!(pfc.pauses().collect::<Vec<_>>(), [(3, 0x1234)]);
    assert_eq!(Pfc::duration(1, Rate::gbps(100)), Time(5120));
}

#[test]
fn every_prefix_of_a_frame_is_truncated() {
    let roce = write(5, Some(Vlan::default()));
    for frame in [roce, over_ipv6(roce)].map(|roce| Frame::Roce(roce).to_vec()) {
        for end in 0..frame.len() {
            assert_eq!(Frame::parse(&frame[..end]), Err(Error::Truncated));
            assert!(!icrc_is_valid(&frame[..end]));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_frame_parses_to_what_built_it(opcode: u8, payload in 0..=4096u16, tag: Option<u16>, messages in 0..1u32 << 24) {
        let mut roce = write(payload, tag.map(Vlan::from_bits));
        roce.bth.opcode = Opcode(opcode);
        if !roce.bth.opcode.has_reth() {
            roce.reth = Reth::default();
        }
        if roce.bth.opcode.has_aeth() {
            roce.aeth = Aeth { syndrome: Aeth::SEQUENCE_ERROR, messages };
        }
        let frame = Frame::Roce(roce).to_vec();
        prop_assert!((len::MIN_FRAME..=len::MAX_FRAME).contains(&frame.len()));
        prop_assert!(icrc_is_valid(&frame) && ipv4_checksum_is_valid(&frame));
        prop_assert_eq!(Frame::parse(&frame), Ok(Frame::Roce(roce)));
        let frame = Frame::Roce(over_ipv6(roce)).to_vec();
        prop_assert!(icrc_is_valid(&frame));
        prop_assert_eq!(Frame::parse(&frame), Ok(Frame::Roce(over_ipv6(roce))));
    }

    #[test]
    fn the_icrc_covers_all_but_the_fields_that_a_hop_may_change(at in 14..82usize, flip in 1..=255u8) {
        let mut frame = Frame::Roce(write(5, None)).to_vec();
        frame[at] ^= flip;
        let _ = Frame::parse(&frame);
        prop_assert_eq!(icrc_is_valid(&frame), [15, 22, 24, 25, 40, 41, 46].contains(&at));
    }
}
