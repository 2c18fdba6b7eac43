//! Waiting for hardware whose latency is not known. The NIC's tests include this file.

/// Steps `driver` until something has come, at most `cycles` times, and returns whether it has.
pub(crate) fn until<D, E>(
    driver: &mut D,
    cycles: u64,
    step: fn(&mut D) -> Result<(), E>,
    has_come: impl Fn(&D) -> bool,
) -> Result<bool, E> {
    for _ in 0..cycles {
        if has_come(driver) {
            return Ok(true);
        }
        step(driver)?;
    }
    Ok(false)
}
