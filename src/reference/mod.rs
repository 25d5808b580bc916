//! The reference for rules and hosts, made from the data that arcus runs on. `docs/` holds its Markdown form.

pub mod hosts;
pub mod rules;
