//! Findings: their rules, the levels and waivers that judge them, and how they are shown.

mod finding;
mod judge;
pub mod render;
mod rule;

pub use finding::{Finding, Fix, Sink};
pub use judge::{Diagnostic, Judge, Verdict, Waiver, WaiverFiles};
pub use rule::{Level, Rule, Severity};
