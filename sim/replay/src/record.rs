//! One record of a capture.

use std::time::Duration;

use pcap_file::DataLink;

/// A frame as it was captured.
pub(super) struct Record {
    /// From 1, as Wireshark counts.
    pub number: usize,
    pub time: Duration,
    pub link: DataLink,
    /// The file says that its frames end in their FCS.
    pub has_fcs: bool,
    pub bytes: Vec<u8>,
    /// Its length before the capture cut it.
    pub length: usize,
    /// No record has more bytes. A switch that cuts the frames of its mirror leaves no other trace.
    pub is_longest: bool,
}
