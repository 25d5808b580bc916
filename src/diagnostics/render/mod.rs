//! Diagnostics as text, one module for each format.

mod checkout;
pub mod ci;
pub mod github;
pub mod human;
pub mod json;
pub mod sarif;

pub use checkout::Checkout;
