//! arcus as its users run it. One binary holds every module, since each binary is linked anew.

#![allow(clippy::unwrap_used, clippy::panic)]

#[cfg(unix)]
mod adapter;
mod agent_plugins;
mod apm;
mod audit;
mod built_ins;
mod clean;
mod config;
mod cursor;
mod dead_paths;
mod dialect;
mod diff;
mod examples;
mod explain;
#[cfg(unix)]
mod faults;
mod fields;
mod fix;
mod formats;
mod forms;
mod generate;
mod guard;
mod homes;
mod hook_features;
mod hooks;
mod import;
mod init;
mod inline_shell;
mod input;
mod installable;
mod leaks;
#[cfg(unix)]
mod limits;
mod listing;
mod lockdown;
mod lsp;
mod manifests;
mod manual;
mod marketplace;
mod mcp;
mod models;
mod opt_in;
mod output;
mod package;
mod placeholders;
mod powershell;
mod properties;
mod prose;
mod reference;
mod references;
mod resources;
mod root;
mod scopes;
mod shipping;
#[allow(dead_code)]
#[path = "../support/mod.rs"]
mod support;
mod team;
mod tools;
mod upgrade;
mod waive;
mod watch;
mod windows;
