//! Diagnostics as text, one module for each format.

pub mod github;
pub mod human;
pub mod json;
pub mod sarif;
