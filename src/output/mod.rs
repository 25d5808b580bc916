//! The output folder: one plan of what to add, change and remove, for both `build` and `check`.

mod digest;
mod guard;
mod manifest;
mod plan;
mod settings;
mod write;

pub use manifest::FILE_NAME as MANIFEST_NAME;
pub use manifest::RELEASE;
pub use manifest::lists;
pub use plan::plan;
pub use write::{Written, lock, write};
