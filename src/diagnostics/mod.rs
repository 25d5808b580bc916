//! Rules, the findings that name them, and how findings are shown. It knows nothing of `arcus.toml` or of hosts.

mod finding;
pub mod reference;
pub mod render;
mod rule;
mod verdict;
mod waiver;

pub use finding::{Cause, Effect, Finding, Fix, Sink};
pub use rule::{Level, Rule, Severity};
pub use verdict::{Diagnostic, Occurrence, Verdict, Waived};
pub use waiver::{Waiver, WaiverFiles};
