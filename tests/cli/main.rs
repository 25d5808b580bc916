//! arcus as its users run it. One binary holds every module, since each binary is linked anew.

#![allow(clippy::unwrap_used, clippy::panic)]

mod explain;
mod fix;
mod formats;
mod hooks;
mod init;
mod mcp;
mod prose;
mod reference;
#[allow(dead_code)]
#[path = "../support/mod.rs"]
mod support;
