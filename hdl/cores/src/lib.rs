//! Weir's NIC and switch cores, in rust-hdl.
