//! The output folder: one plan of what to add, change and remove, for both `build` and `check`.

mod conflict;
mod digest;
mod guard;
mod lock;
mod manifest;
mod plan;
mod settings;
mod staging;
mod stamp;
mod write;

pub use lock::{lock, lock_to_read};
pub use manifest::FILE_NAME as MANIFEST_NAME;
pub use manifest::RELEASE;
pub use manifest::{listed_entries, listed_names, listed_paths};
pub use plan::plan;
pub use write::{Written, write};
