//! An agent's tools. They are spelled as closely as the host allows; then what the host would really give is
//! checked against the grant, so no way of spelling them can widen or narrow it in silence.

pub mod backstop;
mod check;
mod limits;
mod mcp;
mod native;
mod powers;
mod rules;
mod scopes;
mod spell;

pub use check::check;
pub use spell::{scoped_list, spell};
