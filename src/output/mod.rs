//! The output folder: one plan of what to add, change and remove, for both `build` and `check`.

mod claim;
mod conflict;
mod digest;
mod folders;
mod guard;
mod installed;
mod lock;
mod manifest;
mod origin;
mod plan;
mod settings;
mod staging;
mod stamp;
mod write;

pub use claim::Claim;
pub use installed::Installed;
pub use lock::{lock, lock_to_read};
pub use manifest::FILE_NAME as MANIFEST_NAME;
pub use manifest::RELEASE;
pub use manifest::{listed_entries, listed_names, listed_paths};
pub use plan::{Edits, plan, plan_removal};
pub use write::{Written, write};
