//! Weir's scenario files, runs and results.
