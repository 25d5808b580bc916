//! What has to hold for every table.

use itertools::Itertools;

use super::*;
use crate::ir::{Builtin, Power, Tool, vocabulary};

fn hosts() -> Vec<Host> {
    ids().into_iter().map(|id| Host::load(id).unwrap()).collect()
}

/// The kinds of file that arcus can write for a host in a scope.
fn kinds(host: &Host, scope: Scope) -> impl Iterator<Item = Kind> {
    let has_commands = host.layout(scope).commands.is_some();
    Kind::VARIANTS.iter().copied().filter(move |kind| *kind != Kind::Command || has_commands)
}

#[test]
fn every_field_has_exactly_one_row_on_every_host() {
    let mut wrong = Vec::new();
    for (host, &scope) in hosts().iter().cartesian_product(Scope::VARIANTS) {
        for kind in kinds(host, scope) {
            for (_, field) in vocabulary::keys(kind) {
                let rows = host.rows(kind, scope).filter(|row| row.fields.contains(&field)).count();
                if rows != 1 {
                    wrong.push(format!("{}: {rows} rows for {field} on {kind} in {scope} scope", host.id));
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn every_field_can_be_written_in_the_source() {
    for field in Field::VARIANTS {
        assert!(Kind::VARIANTS.iter().any(|kind| vocabulary::key_of(*kind, *field).is_some()), "{field}");
    }
    for tool in Builtin::VARIANTS {
        assert_eq!(vocabulary::tool(vocabulary::tool_name(*tool)), Some(*tool));
    }
}

#[test]
fn a_key_has_one_row() {
    for (host, &scope) in hosts().iter().cartesian_product(Scope::VARIANTS) {
        for kind in kinds(host, scope) {
            let twice = host.rows(kind, scope).filter_map(|row| row.key.as_ref()).duplicates().collect_vec();
            assert!(twice.is_empty(), "{}: {twice:?} on {kind}", host.id);
        }
    }
}

#[test]
fn a_row_says_where_the_value_goes_or_what_goes_wrong() {
    for host in hosts() {
        for row in &host.fields {
            let is_complete = match row.support {
                Support::Honoured => {
                    row.key.is_some() || ((row.form.is_some() || row.sidecar.is_some()) && row.note.is_some())
                }
                _ => row.note.is_some(),
            };
            assert!(is_complete && (row.limit.is_none() || row.note.is_some()), "{}: {row:?}", host.id);
        }
    }
}

#[test]
fn no_restriction_rests_on_inference() {
    for host in hosts() {
        let restrictions = [Field::Tools, Field::DeniedTools, Field::UserOnly, Field::TurnLimit, Field::PermissionMode];
        let rows = host.fields.iter().filter(|row| row.support == Support::Honoured);
        let rows = rows.filter(|row| row.fields.iter().any(|field| restrictions.contains(field)));
        let scoped = host.tools.rows.iter().filter(|row| row.scope.is_some()).map(|row| &row.evidence);
        for evidence in rows.map(|row| &row.evidence).chain(scoped).chain([&host.tools.evidence]) {
            assert_ne!(evidence.basis, Basis::Inferred, "{}", host.id);
        }
    }
}

#[test]
fn a_tool_has_the_power_of_the_jobs_it_does() {
    for host in hosts() {
        assert_eq!(host.tools.rows.iter().map(|row| &row.name).duplicates().count(), 0, "{}", host.id);
        for (row, job) in host.tools.rows.iter().flat_map(|row| row.does.iter().map(move |job| (row, job))) {
            assert_eq!(row.power, job.power(), "{}: {}", host.id, row.name);
        }
    }
}

#[test]
fn the_default_hosts_have_every_power() {
    for host in hosts().iter().filter(|host| DEFAULT_IDS.contains(&host.id)) {
        for &power in Power::VARIANTS {
            let serves = |row: &ToolRow| Builtin::main_tools(power).any(|tool| row.does(&Tool::Builtin(tool)));
            let by_reading = |row: &ToolRow| power == Power::Skill && row.loads_skills;
            assert!(host.tools.rows.iter().any(|row| serves(row) || by_reading(row)), "{}: {power}", host.id);
        }
    }
}

#[test]
fn reserved_paths_are_valid_patterns() {
    for (host, &scope) in hosts().iter().cartesian_product(Scope::VARIANTS) {
        for reserved in &host.layout(scope).reserved {
            crate::base::globs::Globs::new(reserved.paths.iter().map(String::as_str), "").unwrap();
        }
    }
}

#[test]
fn every_pattern_compiles() {
    for host in hosts() {
        let in_fields = host.fields.iter().filter_map(|row| row.pattern.as_ref());
        let in_text = host.text.hazards.iter().map(|hazard| &hazard.pattern);
        let in_names = host.refused_names.iter().flat_map(|row| row.kept_for.iter().chain([&row.pattern]));
        for pattern in in_fields.chain(in_text).chain(in_names).chain(&host.tools.mcp.grant_pattern) {
            assert!(pattern.regex().is_some(), "{}: {}", host.id, pattern.text);
        }
    }
}

#[test]
fn a_toml_file_and_no_other_has_a_key_for_its_body() {
    for (host, &scope) in hosts().iter().cartesian_product(Scope::VARIANTS) {
        let layout = host.layout(scope);
        for (kind, path) in [(Kind::Agent, Some(&layout.agents)), (Kind::Command, layout.commands.as_ref())] {
            let is_toml = path.is_some_and(|path| path.ends_with(".toml"));
            assert_eq!(host.body_key(kind, scope).is_some(), is_toml, "{}: {kind}", host.id);
        }
    }
}

#[test]
fn a_format_leaves_each_consumer_one_row_for_each_field_and_patterns_that_compile() {
    for entry in registrations().iter().filter(|entry| entry.is_format) {
        let table: toml::Value = toml::from_str(entry.table).unwrap();
        let span = crate::base::span::Span::path_only("arcus.toml");
        let named = |row: &toml::Value| crate::base::span::Spanned {
            value: row["host"].as_str().unwrap().to_owned(),
            span: span.clone(),
        };
        let config = HostConfig {
            consumers: table["consumers"].as_array().unwrap().iter().map(named).collect(),
            ..Default::default()
        };
        let hosts = consumers(entry.id, Some(&config), &mut Vec::new()).unwrap();
        assert_eq!(hosts.len(), config.consumers.len());
        for (host, kind) in hosts.iter().cartesian_product([Kind::Skill, Kind::Plugin]) {
            for (_, field) in vocabulary::keys(kind) {
                let rows = host.rows(kind, Scope::Plugin).filter(|row| row.fields.contains(&field));
                assert_eq!(rows.count(), 1, "{}: {field} on {kind}", host.name);
            }
            let in_faults = host.servers.faults.iter().flat_map(|row| row.pattern.iter().chain(&row.unless));
            for pattern in host.fields.iter().filter_map(|row| row.pattern.as_ref()).chain(in_faults) {
                assert!(pattern.regex().is_some(), "{}: {}", host.name, pattern.text);
            }
        }
    }
}
