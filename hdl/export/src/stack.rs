//! Room to build a block.

/// Pages that stay untouched cost nothing.
const STACK_BYTES: usize = 512 << 20;

/// Does `work` on a thread whose stack holds any block, as one is built there, in several copies, before it can be boxed.
pub fn on_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> std::io::Result<T> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)?;
        Ok(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
