//! What several commands need. A command imports from here, and never from another command.

pub mod args;
pub mod checking;
pub mod checkout;
pub mod grid;
pub mod hand_added;
pub mod json_powers;
pub mod settings_file;
pub mod subjects;
pub mod summary;
pub mod terminal;
pub mod threads;
pub mod watching;
