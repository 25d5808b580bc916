//! The three ways in which a plugin reaches a host.

use serde::{Deserialize, Serialize};

/// How the output is installed.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Deserialize,
    Serialize,
    clap::ValueEnum,
    schemars::JsonSchema,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Scope {
    /// A folder for each host, which that host installs
    Plugin,
    /// The hosts' own folders in a project's root
    Project,
    /// The hosts' own folders in the home folder
    User,
}
