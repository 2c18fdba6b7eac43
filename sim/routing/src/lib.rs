//! Topologies and forwarding tables for Weir.
