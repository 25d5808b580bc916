//! How a row of a table is known.

use std::fmt;

use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Basis {
    /// Seen on the real host.
    Measured,
    /// Read in the host's code.
    Source,
    Docs,
    Inferred,
}

/// A measured row names the probe that measures it again. Only `arcus probe` reads that, from the table as plain data.
pub type ProbeName = serde::de::IgnoredAny;

/// Written as `"measured 2.1.358"`: the basis, then the version of the host.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Evidence {
    pub basis: Basis,
    pub version: String,
}

impl TryFrom<String> for Evidence {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let parsed = text.split_once(' ').and_then(|(basis, version)| Some((basis.parse().ok()?, version.to_owned())));
        let (basis, version) =
            parsed.ok_or(format!("`{text}` is not measured, source, docs or inferred, then a version"))?;
        Ok(Self { basis, version })
    }
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let how = match self.basis {
            Basis::Measured => "measured on",
            Basis::Source => "from the source of",
            Basis::Docs => "from the docs of",
            Basis::Inferred => "inferred for",
        };
        write!(f, "{how} {}", self.version)
    }
}
