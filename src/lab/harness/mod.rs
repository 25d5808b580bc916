//! Runs a real host on native files against a scripted model, and returns what the host sent to the model.
//!
//! The harness knows nothing of the compiler or its tables: it is the witness that they are checked against.

pub mod answer;
pub mod drivers;
mod hidden;
mod launcher;
mod mcp;
mod model;
mod sandbox;
pub mod session;
mod supervisor;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use self::hidden::Hidden;
pub use self::launcher::{FoundHost, Launcher};
pub use self::sandbox::copy::whole as copy_folder;
pub use self::sandbox::write_file;
use self::session::Session;

// The files of one run's folder.
const JOB: &str = "job.json";
const TRANSCRIPT: &str = "transcript.json";
/// What the host printed.
pub const HOST_LOG: &str = "host.log";
/// The body of each request to the model, one to a line.
pub const REQUESTS: &str = "requests.jsonl";
/// A folder for the logs that a host keeps itself.
pub const OWN_LOGS: &str = "logs";
pub const HOME: &str = "home";
pub const PROJECT: &str = "project";

/// What the launcher hands to a supervisor.
#[derive(Debug, Deserialize, Serialize)]
pub struct Job {
    host: String,
    /// The program is the successor of the host's driver.
    is_successor: bool,
    program: PathBuf,
    browser: Option<PathBuf>,
    /// A folder that outlives the run, for what a host unpacks of itself.
    cache: PathBuf,
    isolate: bool,
    /// How many seconds the host may go without progress.
    patience: u64,
    session: Session,
}
