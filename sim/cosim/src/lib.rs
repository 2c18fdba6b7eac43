//! Weir's hardware inside its fabric, checked in lockstep.
