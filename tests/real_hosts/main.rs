//! Tests that run the pinned hosts. Each is `#[ignore]`d, and `tests/pinned-hosts/test` runs them all.

// Clippy allows these in tests, but not in the functions that tests share.
#![cfg(unix)]
#![allow(clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod agent_plugins;
mod baseline;
mod built_ins;
mod contract;
mod dialect;
mod enforcement;
mod guards;
mod harness;
mod homes;
mod hooks;
mod import;
mod installable;
mod lockdown;
mod matching;
mod models;
mod opencode_2;
mod opt_in_package;
mod package;
mod placeholders;
mod probe;
mod reports;
mod root;
mod scopes;
mod support;
mod team;
mod together;
mod users_rules;
mod verify;
mod verify_opt_in;
