//! `frames.pcap`.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::PathBuf;
use std::time::Duration;

use pcap_file::pcap::{PcapHeader, PcapPacket, PcapTsResolution, PcapWriteError, PcapWriter};
use weir_fabric::{Packet, Plan};
use weir_folder::{create, finish};
use weir_input::Error;
use weir_model::frame::len;
use weir_model::units::Time;

/// Writes whole frames, stamped with the nanosecond of their last bit.
pub(crate) struct Capture<'a> {
    plan: &'a Plan,
    path: PathBuf,
    /// After an error nothing more is written, and `finish` reports it.
    writer: io::Result<PcapWriter<BufWriter<File>>>,
    frame: Vec<u8>,
}

impl<'a> Capture<'a> {
    pub(crate) fn create(plan: &'a Plan, path: PathBuf) -> Result<Self, Error> {
        let file = create(&path)?;
        let header = PcapHeader { ts_resolution: PcapTsResolution::NanoSecond, ..PcapHeader::default() };
        let writer = PcapWriter::with_header(file, header).map_err(io::Error::other);
        Ok(Self { plan, path, writer, frame: vec![0; len::MAX_FRAME] })
    }

    pub(crate) fn record(&mut self, time: Time, packet: &Packet) {
        let Ok(writer) = &mut self.writer else { return };
        let length = self.plan.emit(packet, &mut self.frame);
        let packet = PcapPacket::new(Duration::from_nanos(time.0 / 1000), length as u32, &self.frame[..length]);
        let written = packet.map_err(io::Error::other).and_then(|packet| writer.write_packet(&packet).map_err(cause));
        if let Err(error) = written {
            self.writer = Err(error);
        }
    }

    pub(crate) fn finish(self) -> Result<(), Error> {
        self.writer.and_then(|writer| finish(writer.into_inner())).map_err(Error::file(&self.path))
    }
}

/// pcap-file's own message would hide a full disk.
fn cause(error: PcapWriteError) -> io::Error {
    match error {
        PcapWriteError::Io(cause) | PcapWriteError::FieldWriteFailed(_, cause) => cause,
        error => io::Error::other(error),
    }
}
