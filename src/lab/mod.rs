//! Real hosts in a sandbox, against a scripted model. It knows nothing of the command line.
//!
//! They check a build (`verify`), the tables (`probe`) and a recipe for no tools (`lockdown`), through one harness.

pub mod harness;
pub mod lockdown;
mod offer;
pub mod print;
pub mod probe;
pub mod runner;
pub mod verify;
