//! The model that an item asks for.

use std::fmt;

use itertools::Itertools;
use serde::Deserialize;
use strum::{Display, EnumString, VariantNames};

/// From cheapest to costliest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Display, EnumString, VariantNames)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Tier {
    Haiku,
    Sonnet,
    Opus,
    Fable,
}

impl Tier {
    /// Of a tier word, or of any provider's id for a release.
    pub fn of(id: &str) -> Option<Self> {
        id.parse().ok().or_else(|| Some(ModelRelease::of(id)?.tier))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Model {
    Inherit,
    Tier(Tier),
    /// Any other word or id.
    Named(String),
}

impl Model {
    pub fn tier(&self) -> Option<Tier> {
        match self {
            Self::Inherit => None,
            Self::Tier(tier) => Some(*tier),
            Self::Named(id) => ModelRelease::of(id).map(|release| release.tier),
        }
    }
}

/// One version of one tier, whichever provider serves it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelRelease {
    pub tier: Tier,
    pub version: Vec<u8>,
}

impl ModelRelease {
    /// Reads `claude-sonnet-4-6`, `eu.anthropic.claude-sonnet-4-6-20260101-v1:0`, `Claude Sonnet 4.6 (copilot)`.
    pub fn of(id: &str) -> Option<Self> {
        let mut words = id.split(|c: char| !c.is_ascii_alphanumeric());
        let tier = words.find_map(|word| word.parse().ok())?;
        let version: Vec<u8> = words.map_while(|word| word.parse::<u8>().ok()).collect();
        (!version.is_empty()).then_some(Self { tier, version })
    }
}

/// As `sonnet-4.6`.
impl fmt::Display for ModelRelease {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}-{}", self.tier, self.version.iter().join("."))
    }
}
