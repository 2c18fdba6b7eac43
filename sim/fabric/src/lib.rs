//! Weir's event-driven RoCEv2 fabric.
