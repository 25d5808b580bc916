//! Bytes to spanned values, and values back to text. It knows nothing of what a key means.

pub mod emit;
pub mod json;
pub mod lookalikes;
pub mod markdown;
pub mod read;
pub mod tree;
pub mod yaml;
