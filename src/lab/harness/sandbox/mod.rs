//! Keeps a host away from the user's files and the network, and leaves nothing of it running.

pub mod copy;
mod disarm;
mod launch;
pub mod network;
pub mod processes;
pub mod settings;
mod stage;

pub use self::stage::{Stage, write_file};
