//! The whole product, as a user calls it. It is one program so that its tests share the cores.

mod agreement;
mod common;
mod compare;
mod docs;
mod export;
mod faults;
mod folders;
mod habits;
mod kernels;
mod manual;
mod mismatch;
mod opensm;
mod ranking;
mod replay;
mod report;
mod route;
mod run;
mod slurm;
mod structure;
mod study;
mod sweep;
mod test_benches;
mod trace;
