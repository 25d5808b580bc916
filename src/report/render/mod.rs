//! Diagnostics as text, one module for each format.

pub mod human;
pub mod json;
