//! Spans, paths, wording, errors, and the one way to read files. It knows nothing of plugins.

pub mod digest;
pub mod error;
pub mod files;
pub mod globs;
pub mod lists;
pub mod page;
pub mod paths;
pub mod search;
pub mod secrets;
pub mod span;
pub mod version;
pub mod wildcards;
pub mod words;
