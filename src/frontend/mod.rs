//! Everything that a run reads: `arcus.toml`, a source, hand-written native files, and the manifest of earlier builds.

pub mod config;
pub mod manifest;
pub mod native;
pub mod project;
pub mod source;
