//! Rules that deny a power once more, beside those that the `arcus:` block puts in the same list.

use itertools::Itertools;
use serde_json::Value as Json;

use crate::compiler::lower::draft::Draft;
use crate::diagnostics::{Finding, Rule};
use crate::ir::Kind;
use crate::syntax::emit;

pub fn lower(draft: &mut Draft) {
    if draft.kind() != Kind::Agent {
        return;
    }
    let Some(host) = draft.readers.first().map(|reader| reader.host) else { return };
    let Some(backstop) = &host.tools.backstop else { return };
    let [key, inner] = &backstop.keys;
    let authored = draft.header.get(key).and_then(|value| value.get(inner)?.as_array().cloned()).unwrap_or_default();

    let approves = |rule: &Json| backstop.approves.iter().all(|(key, value)| rule.get(key) == Some(value));
    if let Some(field) = draft.item.native_field(host.id, key)
        && authored.iter().any(approves)
    {
        let message = format!("a rule in `{key}` would approve calls in place of the end user");
        let finding = Finding::new(Rule::UnenforcedRestriction, &field.key.span, message)
            .help("write only rules that deny or ask; a tool that is granted in `tools` needs none");
        draft.report(finding.on(host.id, "runs such a call without asking", &host.tools.evidence));
    }

    let powers = draft.item.grant.powers();
    let denials = backstop.rules.iter().filter(|(power, _)| !powers.contains(power)).map(|(_, rule)| rule.clone());
    let rules = authored.into_iter().chain(denials).unique().collect_vec();
    if rules.is_empty() {
        return;
    }
    if let Some(Json::Object(own)) = draft.header.get_mut(key) {
        own.insert(inner.clone(), rules.into());
    } else {
        draft.header.insert(key.clone(), emit::nested(std::slice::from_ref(inner), rules.into()));
    }
}
