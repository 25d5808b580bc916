//! Real hosts check the compiled plugin (`plugin`) and the tables (`probe`), through one harness.

pub mod harness;
mod offer;
pub mod plugin;
pub mod print;
pub mod probe;
pub mod runner;
