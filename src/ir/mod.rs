//! The neutral model of a plugin. It knows the source dialect, and no host.

mod access;
mod catalog;
pub mod features;
mod field;
mod files;
mod gaps;
mod grant;
mod guard;
pub mod hooks;
mod intent;
mod item;
pub mod mcp;
mod model;
mod owner;
mod plugin;
mod scope;
mod team;
mod text;
mod tool;
pub mod vocabulary;

pub use access::{Access, HeldTool, Limits};
pub use catalog::{Catalog, ItemId, Resolution};
pub use field::{Authored, Field, Kind, Value};
pub use files::{Barrier, GuardSlot, Inventory, LeftOut, Resource, Script, SettingsFile, Withheld};
pub use gaps::{Gap, WayToWrite, gaps};
pub use grant::{Grant, ToolRule};
pub use guard::{Guard, ScopeSubject};
pub use intent::{Intent, Writing};
pub use item::{Item, NativeField, Skipped};
pub use model::{Model, ModelRelease, Tier};
pub use owner::{Owner, Owners};
pub use plugin::{Marketplace, MarketplaceEntry, Plugin, ProjectScript, Source, Workflow};
pub use scope::Scope;
pub use team::{Import, InstructionFile, SettingEffect, Team, TeamSetting};
pub use text::{LoosePath, Mark, Reference, Text, Token, Variable};
pub use tool::{Builtin, McpTool, Power, Tool};
