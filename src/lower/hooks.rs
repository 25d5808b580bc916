//! A plugin's hooks.

use super::{Lowered, Unit};

pub fn lower(unit: Unit, lowered: &mut Lowered) {
    super::mcp::keep_or_refuse(unit, "hooks", "hooks/hooks.json", &unit.plugin.hooks, lowered);
}
