//! Carries the verdicts of run conditions to the systems behind them.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Holds whether a run condition, and every one around it, was true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Gate(usize);

impl Gate {
    /// The gate that follows `count` others in its program.
    pub(crate) fn after(count: usize) -> Self {
        Self(count)
    }
}

/// The gates on one world. Relaxed order is enough, because the graph puts each reader after the writer.
#[derive(Default)]
pub(crate) struct Gates(Vec<AtomicBool>);

impl Gates {
    pub(crate) fn fit(&mut self, gates: usize) {
        self.0.resize_with(gates, AtomicBool::default);
    }

    /// What stands behind no gate always runs.
    #[inline]
    pub(crate) fn is_open(&self, gate: Option<Gate>) -> bool {
        gate.is_none_or(|gate| self.0[gate.0].load(Relaxed))
    }

    #[inline]
    pub(crate) fn set(&self, gate: Gate, open: bool) {
        self.0[gate.0].store(open, Relaxed);
    }
}
