//! Ensembles, their journals, and the recorder.

mod ensembles;
mod journals;
mod killed;
mod recorder;
mod walk;
