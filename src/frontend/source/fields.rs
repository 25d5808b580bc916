//! Keys to fields, and their values to typed values.

use super::{schema, text, tools};
use crate::base::words::{choose_from, quoted};
use crate::diagnostics::{Cause, Finding, Rule, Sink};
use crate::frontend::config::Config;
use crate::ir::{Authored, Field, Kind, Model, Skipped, Value, vocabulary};
use crate::syntax::lookalikes;
use crate::syntax::tree::{Entry, Node, Shape};

/// What a file's fields are read against.
pub struct Context<'a> {
    pub config: &'a Config,
    pub plugin: &'a str,
    /// The names of the plugin's own MCP servers.
    pub servers: &'a [String],
}

/// Every entry ends up in one of the two lists.
pub fn parse<'a>(
    kind: Kind,
    entries: impl IntoIterator<Item = &'a Entry>,
    context: &Context,
    findings: &mut Vec<Finding>,
) -> (Vec<Authored>, Vec<Skipped>) {
    let (mut fields, mut skipped) = (Vec::<Authored>::new(), Vec::new());
    for entry in entries {
        let key = &entry.key;
        let is_note = kind == Kind::Plugin && schema::is_note(&key.value);
        // Declaring a misspelt restriction as one's own would hide the very fault that arcus is for.
        let is_own = (is_note || context.config.own_fields.iter().any(|own| own.value == key.value))
            && !matches!(
                vocabulary::meant_field(kind, &key.value),
                Some(Field::Tools | Field::DeniedTools | Field::PermissionMode)
            );
        let field = vocabulary::field(kind, &key.value);
        let authored = match field {
            None if is_own => None,
            None => findings.ok(Err(lookalikes::explain(unknown_key(kind, entry, context)))),
            Some(field) if fields.iter().any(|earlier| earlier.field == field) => {
                let message = format!("`{}` is given twice, in two spellings", key.value);
                findings.ok(Err(Finding::new(Rule::InvalidValue, &key.span, message).help("keep one of the two")))
            }
            Some(field) => {
                let value = value(kind, field, entry, context, findings);
                let authored = |value| Authored { field, key: key.clone(), value, value_span: entry.node.span.clone() };
                findings.ok(value.map(authored).map_err(|fault| about_key(fault, entry)))
            }
        };
        match authored {
            Some(authored) => fields.push(authored),
            None => skipped.push(Skipped {
                key: key.value.clone(),
                span: entry.span(),
                consumed: is_own && field.is_none(),
            }),
        }
    }
    (fields, skipped)
}

/// Says whose value is wrong. A missing value has no place of its own, so the key stands for it.
pub fn about_key(fault: Finding, entry: &Entry) -> Finding {
    let span = if matches!(entry.node.shape, Shape::Null) { &entry.key.span } else { &fault.span };
    fault.about(&entry.key.value, span)
}

fn unknown_key(kind: Kind, entry: &Entry, context: &Context) -> Finding {
    let key = &entry.key.value;
    let finding = Finding::new(Rule::UnknownField, &entry.key.span, format!("unknown {kind} field `{key}`"));
    let finding = finding.because(Cause::UnknownKey(key.clone()));
    let Some(meant) = vocabulary::meant_key(kind, key) else {
        let own = context.config.own_fields.iter().map(|own| &own.value).chain([key]).collect::<Vec<_>>();
        let native = if kind == Kind::Plugin { "" } else { "; a host's own field goes under `arcus: <host>:`" };
        return finding
            .help(format!("if it is for your own tooling, put `own-fields = {own:?}` in arcus.toml{native}"));
    };
    let value = entry.node.span.text();
    let is_short = !matches!(entry.node.shape, Shape::Map(_)) && value.len() <= 60 && !value.contains('\n');
    let corrected = if is_short && kind != Kind::Plugin { format!("{meant}: {value}") } else { meant.to_owned() };
    match vocabulary::field(kind, meant) {
        // Renaming would turn what reads as a limit into a grant.
        Some(Field::PreApprovedTools) if key == "tools" => finding.help(format!(
            "no host limits {}'s tools; remove the key, or write `{corrected}` to pre-approve them",
            kind.with_article()
        )),
        _ if matches!(entry.node.shape, Shape::Map(_)) || entry.key.span.text() != key => {
            finding.help(format!("did you mean `{meant}`?"))
        }
        _ => finding.help(format!("write `{corrected}`")).unsafe_fix(&entry.key.span, meant),
    }
}

/// The typed value of a field. Faults that leave a value go to `findings`.
fn value(
    kind: Kind,
    field: Field,
    entry: &Entry,
    context: &Context,
    findings: &mut Vec<Finding>,
) -> Result<Value, Finding> {
    use Field::*;
    if kind == Kind::Plugin {
        return Ok(schema::manifest::value(field, entry, findings));
    }
    let node = &entry.node;
    Ok(match field {
        Description | WhenToUse => {
            let prose = node.text()?.trim();
            if prose.is_empty() {
                return Err(node.expected("some text"));
            }
            Value::Prose(text::scan_value(&node.span, prose, findings))
        }
        // `[file]` is a list to YAML and a hint to its author.
        ArgumentHint if node.span.text().starts_with(['[', '{']) => Value::Word(node.span.text().to_owned()),
        ArgumentHint | Name | Color | Version | License | ForkAgent | InitialPrompt | Observer | ObserverMessage => {
            Value::Word(node.text()?.trim().to_owned())
        }
        Tools | DeniedTools | PreApprovedTools => tools::parse(kind, field, node, context, findings)?,
        Model => Value::Model(model(node)?),
        // The newer name of the mode in which the user is asked.
        PermissionMode if node.text().is_ok_and(|mode| mode == "manual") => Value::Word("default".to_owned()),
        Effort if node.text().is_ok_and(|level| level == "med") => Value::Word("medium".to_owned()),
        _ if !vocabulary::choices(field).is_empty() => Value::Word(choice(node, vocabulary::choices(field))?),
        TurnLimit | CompactWindow => Value::Count(node.count()?),
        Background | OmitInstructions | ObserveSubagents | UserInvocable | UserOnly => Value::Flag(node.flag()?),
        PreloadedSkills | NamedArguments => Value::Names(node.words()?),
        Hooks => node.map().map(|_| Value::Data(node.to_json()))?,
        McpServers => node.list().map(|_| Value::Data(node.to_json()))?,
        _ => Value::Data(node.to_json()),
    })
}

fn choice(node: &Node, choices: &[&str]) -> Result<String, Finding> {
    let word = node.text().unwrap_or_default();
    match choices.iter().find(|choice| choice.eq_ignore_ascii_case(word)) {
        Some(choice) => Ok((*choice).to_owned()),
        None => Err(node.expected(&quoted(choices, "or")).help(choose_from(word, choices.iter().copied()))),
    }
}

fn model(node: &Node) -> Result<Model, Finding> {
    let word = node.text().unwrap_or_default().trim();
    if word.is_empty() {
        let help = "write a tier word such as `sonnet`; a host's own list goes under `arcus: <host>:`";
        return Err(node.expected("one model").help(help));
    }
    if word.eq_ignore_ascii_case("inherit") {
        return Ok(Model::Inherit);
    }
    Ok(word.parse().map_or_else(|_| Model::Named(word.to_owned()), Model::Tier))
}
