//! Reads and writes a block's registers.

use std::collections::VecDeque;

use super::protocol_error;
use crate::{Bench, Error, Port};

/// How long an access may take. It allows for a core that clears its tables after reset.
const MOST_CYCLES: u64 = 1 << 17;

/// A finished access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Completion {
    /// Its byte address.
    pub address: u32,
    /// The value read or written.
    pub data: u32,
    /// Whether it was a write.
    pub is_write: bool,
    /// `bresp` or `rresp`: 0 is OKAY.
    pub response: u8,
}

/// One of the three channels that the manager drives.
struct Request {
    valid: Port,
    ready: Port,
    payload: Port,
    is_offered: bool,
}

/// One of the two that it listens to.
struct Response {
    valid: Port,
    ready: Port,
    code: Port,
}

/// An AXI4-Lite manager with 32-bit data. It makes one access at a time, in the order queued.
pub struct AxiLite {
    prefix: String,
    /// Write address, write data and read address.
    requests: [Request; 3],
    write_response: Response,
    read_response: Response,
    read_data: Port,
    strobes: Option<Port>,
    queue: VecDeque<Completion>,
    /// The cycle in which the first access of the queue began.
    began: Option<u64>,
}

impl AxiLite {
    /// A manager for the ports `PREFIX_awaddr`, `PREFIX_awvalid` and so on.
    pub fn new(bench: &Bench, prefix: &str) -> Result<Self, Error> {
        let port = |channel: &str, name: &str| bench.port(&format!("{prefix}_{channel}{name}"));
        let request = |channel, payload| -> Result<_, Error> {
            let (valid, ready) = (port(channel, "valid")?, port(channel, "ready")?);
            Ok(Request { valid, ready, payload: port(channel, payload)?, is_offered: false })
        };
        let response = |channel| -> Result<_, Error> {
            Ok(Response {
                valid: port(channel, "valid")?,
                ready: port(channel, "ready")?,
                code: port(channel, "resp")?,
            })
        };
        Ok(Self {
            prefix: prefix.into(),
            requests: [request("aw", "addr")?, request("w", "data")?, request("ar", "addr")?],
            write_response: response("b")?,
            read_response: response("r")?,
            read_data: port("r", "data")?,
            strobes: port("w", "strb").ok(),
            queue: VecDeque::new(),
            began: None,
        })
    }

    /// Writes a register, ticking the bench until that and all queued before it are done. Only OKAY is success.
    pub fn write(&mut self, bench: &mut Bench, address: u32, data: u32) -> Result<(), Error> {
        self.queue_write(address, data);
        self.finish(bench).map(drop)
    }

    /// Reads a register, in the manner of [`write`](Self::write).
    pub fn read(&mut self, bench: &mut Bench, address: u32) -> Result<u32, Error> {
        self.queue_read(address);
        self.finish(bench)
    }

    /// Queues a write, for [`drive`](Self::drive) and [`sample`](Self::sample) to carry out.
    pub fn queue_write(&mut self, address: u32, data: u32) {
        self.queue.push_back(Completion { address, data, is_write: true, response: 0 });
    }

    /// Queues a read.
    pub fn queue_read(&mut self, address: u32) {
        self.queue.push_back(Completion { address, data: 0, is_write: false, response: 0 });
    }

    /// Whether every access is done.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.queue.is_empty()
    }

    /// Before a tick: offers what the block has not yet taken of the current access.
    #[inline]
    pub fn drive(&mut self, bench: &mut Bench) {
        let Some(access) = self.queue.front() else { return };
        if self.began.is_none() {
            self.began = Some(bench.cycles());
            let fits = self.fits(access.address);
            let parts =
                [(access.is_write, access.address), (access.is_write, access.data), (!access.is_write, access.address)];
            for (request, (is_used, payload)) in self.requests.iter_mut().zip(parts) {
                request.is_offered = is_used && fits;
                bench.set(request.payload, payload.into());
            }
            for port in self.strobes.into_iter().chain([self.write_response.ready, self.read_response.ready]) {
                bench.set(port, u64::MAX);
            }
        }
        self.requests.iter().for_each(|request| bench.set_bit(request.valid, request.is_offered));
    }

    /// After a tick: the access that finished in it, if one did.
    #[inline]
    pub fn sample(&mut self, bench: &Bench) -> Result<Option<Completion>, Error> {
        let (Some(began), Some(&access)) = (self.began, self.queue.front()) else { return Ok(None) };
        let fault =
            |what: &str| Err(protocol_error(bench, &self.prefix, format!("address {:#x} {what}", access.address)));
        if !self.fits(access.address) {
            self.began = None;
            self.queue.pop_front();
            return fault("does not fit the address port");
        }
        let response = if access.is_write { &self.write_response } else { &self.read_response };
        if !bench.get_bit(response.valid) {
            self.requests.iter_mut().for_each(|request| request.is_offered &= !bench.get_bit(request.ready));
            return if bench.cycles() - began > MOST_CYCLES { fault("gets no answer") } else { Ok(None) };
        }
        if self.requests.iter().any(|request| request.is_offered) {
            return fault("is answered before the cycle after it is taken");
        }
        self.began = None;
        self.queue.pop_front();
        let data = if access.is_write { access.data } else { bench.get(self.read_data) as u32 };
        Ok(Some(Completion { data, response: bench.get(response.code) as u8, ..access }))
    }

    fn fits(&self, address: u32) -> bool {
        address.checked_shr(self.requests[0].payload.width() as u32).is_none_or(|above| above == 0)
    }

    fn finish(&mut self, bench: &mut Bench) -> Result<u32, Error> {
        loop {
            self.drive(bench);
            bench.tick()?;
            match self.sample(bench)? {
                Some(Completion { address, response: response @ 1.., .. }) => {
                    let fault = format!("address {address:#x} is answered with the error {response}");
                    return Err(protocol_error(bench, &self.prefix, fault));
                }
                Some(done) if self.is_idle() => return Ok(done.data),
                _ => {}
            }
        }
    }
}
