//! pcap and pcapng files, to their records.

use std::path::Path;
use std::time::Duration;

use pcap_file::DataLink;
use pcap_file::pcap::{PcapParseError, PcapParser, PcapTsResolution};
use pcap_file::pcapng::blocks::interface_description::InterfaceDescriptionOption::IfFcsLen;
use pcap_file::pcapng::{Block, PcapNgParseError, PcapNgParser};
use weir_input::{Error, read_bytes};

use super::erf;
use super::record::Record;

/// The longest file, in MiB.
const MOST_MIB: usize = 256;
/// More than such a file holds of the shortest Ethernet frames. Empty records would take many times its memory.
const MOST_RECORDS: usize = 4_000_000;

#[derive(Default)]
pub(super) struct Capture {
    pub records: Vec<Record>,
    /// The file ends inside a record.
    pub is_cut_short: bool,
}

impl Capture {
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let refuse = |why: String| Error::Input(format!("{}: {why}", path.display()));
        let too_large = || refuse(format!("it is larger than {MOST_MIB} MiB; `editcap -c 10000` splits it"));
        let bytes = read_bytes(path, MOST_MIB << 20)?.ok_or_else(too_large)?;
        let mut capture = Self::default();
        let outcome = match bytes[..] {
            [] => Err("it is empty".into()),
            [0x1f, 0x8b, ..] => Err("it is compressed; run gunzip on it first".into()),
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Err("it is compressed; run unzstd on it first".into()),
            [0x04, 0x22, 0x4d, 0x18, ..] => Err("it is compressed; run unlz4 on it first".into()),
            [0x0a, 0x0d, 0x0d, 0x0a, ..] => capture.add_pcapng(&bytes),
            _ => capture.add_pcap(&bytes),
        };
        let longest = capture.records.iter().map(|record| record.bytes.len()).max();
        capture.records.iter_mut().for_each(|record| record.is_longest = Some(record.bytes.len()) == longest);
        outcome.map(|()| capture).map_err(refuse)
    }

    fn add(
        &mut self,
        time: Duration,
        (link, has_fcs): (DataLink, bool),
        bytes: &[u8],
        length: u32,
    ) -> Result<(), String> {
        if self.records.len() == MOST_RECORDS {
            return Err(format!("it has more than {MOST_RECORDS} frames; `editcap -c 10000` splits it"));
        }
        let (number, length) = (self.records.len() + 1, bytes.len().max(length as usize));
        let record = Record { number, time, link, has_fcs, bytes: bytes.into(), length, is_longest: false };
        let inside = (link == DataLink::ERF).then(|| erf::unwrap(&record)).flatten();
        self.records.push(inside.unwrap_or(record));
        Ok(())
    }

    fn damaged(&self, cause: impl std::error::Error) -> String {
        format!("it is damaged at frame {}: {cause}", self.records.len() + 1)
    }

    fn add_pcap(&mut self, file: &[u8]) -> Result<(), String> {
        let foreign = "it has no header of a pcap or pcapng file; `editcap -F pcapng` converts other captures";
        let (mut rest, parser) = PcapParser::new(file).map_err(|_| foreign)?;
        // Above the link type, a flag says that the top four bits are the FCS's length.
        let (header, field) = (parser.header(), u32::from(parser.header().datalink));
        let link = (DataLink::from(field & 0xffff), field >> 26 & 1 == 1 && field >> 28 != 0);
        while !rest.is_empty() && !self.is_cut_short {
            // Raw packets, as tools overstep their own snap length.
            match parser.next_raw_packet(rest) {
                Ok((after, packet)) => {
                    let fraction = match header.ts_resolution {
                        PcapTsResolution::MicroSecond => Duration::from_micros(packet.ts_frac.into()),
                        PcapTsResolution::NanoSecond => Duration::from_nanos(packet.ts_frac.into()),
                    };
                    self.add(
                        Duration::from_secs(packet.ts_sec.into()) + fraction,
                        link,
                        &packet.data,
                        packet.orig_len,
                    )?;
                    rest = after;
                }
                Err(PcapParseError::IncompleteBuffer(..)) => self.is_cut_short = true,
                Err(cause) => return Err(self.damaged(cause)),
            }
        }
        Ok(())
    }

    fn add_pcapng(&mut self, file: &[u8]) -> Result<(), String> {
        let (mut rest, mut parser) = PcapNgParser::new(file).map_err(|cause| self.damaged(cause))?;
        while !rest.is_empty() {
            let block;
            (rest, block) = match parser.next_block(rest) {
                Err(PcapNgParseError::IncompleteBuffer(..)) => {
                    self.is_cut_short = true;
                    break;
                }
                parsed => parsed.map_err(|cause| self.damaged(cause))?,
            };
            let last_time = self.records.last().map_or(Duration::ZERO, |record| record.time);
            let (interface, time, bytes, length) = match block {
                Block::EnhancedPacket(it) => (it.interface_id as usize, it.timestamp, it.data, it.original_len),
                Block::Packet(it) => (it.interface_id.into(), it.timestamp, it.data, it.original_len),
                Block::SimplePacket(it) => (0, last_time, it.data, it.original_len),
                _ => continue,
            };
            let interface = parser.interfaces().get(interface).ok_or("a frame names an interface that it lacks")?;
            let has_fcs = interface.options.iter().any(|option| matches!(option, IfFcsLen(1..)));
            self.add(time, (interface.linktype, has_fcs), &bytes, length)?;
        }
        Ok(())
    }
}
