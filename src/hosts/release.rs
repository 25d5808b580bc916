//! How an installed release of a host stands to the releases that its table describes.

use serde::Serialize;

use super::Host;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct VersionGap {
    pub kind: GapKind,
    /// The releases that the installed one was held against.
    pub described: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum GapKind {
    /// It is later than the table's release of its major version.
    Newer,
    /// The table has no release of its major version.
    UnknownMajor,
}

impl Host {
    /// Each release that the table describes, one for each major version.
    pub fn versions(&self) -> Vec<String> {
        let mut versions = vec![self.version.clone()];
        versions.extend(self.next_version.clone());
        versions
    }

    /// `None` for a release that the table describes, and for an earlier one of the same major version.
    pub fn gap_to(&self, installed: &str) -> Option<VersionGap> {
        let installed = numbers(installed);
        for version in self.versions() {
            let described = numbers(&version);
            if described.first() == installed.first() {
                return (installed > described).then(|| VersionGap { kind: GapKind::Newer, described: vec![version] });
            }
        }
        Some(VersionGap { kind: GapKind::UnknownMajor, described: self.versions() })
    }
}

/// A part that is no number, or too large for one, counts as later than any.
fn numbers(version: &str) -> Vec<u64> {
    version.split('.').map(|part| part.parse().unwrap_or(u64::MAX)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hosts::{check_id, ids};

    fn gap(installed: &str) -> Option<(GapKind, String)> {
        let mut host = Host::load(ids()[0]).unwrap();
        (host.version, host.next_version) = ("1.19.5".to_owned(), Some("2.2.5".to_owned()));
        host.gap_to(installed).map(|gap| (gap.kind, gap.described.join(" ")))
    }

    #[test]
    fn a_release_is_held_against_that_of_its_own_major_version() {
        for covered in ["1.19.5", "1.19.4", "1.9.30", "2.2.5", "2.0.0"] {
            assert_eq!(gap(covered), None, "{covered}");
        }
        for later in ["1.19.6", "1.19.10", "1.100.0", "1.99999999999999999999.0"] {
            assert_eq!(gap(later), Some((GapKind::Newer, "1.19.5".to_owned())), "{later}");
        }
        assert_eq!(gap("2.10.0"), Some((GapKind::Newer, "2.2.5".to_owned())));
        for unknown in ["0.19.5", "3.0.0", "11.19.5"] {
            assert_eq!(gap(unknown), Some((GapKind::UnknownMajor, "1.19.5 2.2.5".to_owned())), "{unknown}");
        }
    }

    #[test]
    fn no_row_has_evidence_from_a_release_beyond_its_table() {
        let evidence = regex::Regex::new(r#"evidence = "\w+ ([^"]+)""#).unwrap();
        for id in ids() {
            let host = Host::load(id).unwrap();
            for found in evidence.captures_iter(check_id(id).unwrap().1) {
                assert_eq!(host.gap_to(&found[1]), None, "{id}: {}", &found[0]);
            }
        }
    }
}
