//! Keeps a host away from the user's files and the network, and leaves nothing of it running.

pub mod copy;
pub mod network;
pub mod processes;
mod stage;

pub use self::stage::{Stage, write_file};
