//! The rules. A name states the fault and never changes.
//!
//! A variant's doc comment is the rule's entry in `arcus rules` and `docs/reference/rules.md`: the first paragraph says what
//! it fires on, and the last is the remedy. A new rule is an error that can be waived, unless it is listed in
//! [`Rule::default_severity`] or [`Rule::can_be_waived`].

use serde::{Deserialize, Serialize};
use strum::{Display, EnumMessage, EnumString, IntoStaticStr, VariantArray, VariantNames};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    EnumMessage,
    EnumString,
    IntoStaticStr,
    VariantArray,
    VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    /// Frontmatter with no single reading.
    ///
    /// An unquoted value over several lines, a duplicate key, a missing closing fence, or a `#` that cuts a value
    /// short. Claude Code and OpenCode load such an agent with every tool; Copilot CLI drops it.
    ///
    /// Quote the value, or write it as a `|` block. This rule cannot be waived.
    InvalidYaml,
    /// A JSON or TOML file that does not parse, or a file that is not text.
    ///
    /// Hosts skip a broken manifest, hooks file or server list, and go on without it.
    ///
    /// Mend the syntax at the place shown, and save the file as UTF-8. This rule cannot be waived.
    InvalidSyntax,
    /// A value that is missing or of the wrong type.
    ///
    /// An agent or skill with no description, a list where text belongs, a bare `tools:`, a name that cannot be a
    /// file name. Hosts drop the item, or load it with another meaning.
    ///
    /// Give the field a value of the type shown. This rule cannot be waived.
    InvalidValue,
    /// Claude Code rejects or ignores something in the source as it stands, and the build has it mended.
    ///
    /// A path without `./`, a folder under `agents`, `author` as text, a manifest without `name`. Whoever installs
    /// the source itself gets less than the build has, or nothing.
    ///
    /// Write the form shown. Allow the rule if people only ever install the build.
    RejectedSource,
    /// A name under which a host does not take a plugin or a marketplace.
    ///
    /// Claude Code keeps some names for itself and for Anthropic, and installs only names in ASCII. It is a warning
    /// where the plugin loads all the same.
    ///
    /// Choose another name. `arcus hosts claude-code` lists the patterns.
    RefusedName,
    /// A key that this kind of file does not have.
    ///
    /// `disallowed-tools` or `allowed-tools` on an agent, `tools` on a skill, `permission`, or a typo. Hosts ignore
    /// the key, so a restriction written in it never applies.
    ///
    /// Use the real key. List a key that is meant for your own tooling under `own-fields` in `arcus.toml`.
    UnknownField,
    /// A field with behaviour that a host ignores in this scope, and that arcus cannot translate.
    ///
    /// `permissionMode` in a plugin and `maxTurns` on Copilot CLI read as guarantees and do nothing.
    ///
    /// Remove the field, move it under `arcus: <host>:` so that it applies to that host alone, or build the file
    /// only for the hosts that honour it.
    IgnoredField,
    /// An item's field that only describes, and that a host has no place for. Only `--strict` reports it.
    ///
    /// Nothing behaves differently without `color`, `argument-hint` or `metadata`.
    ///
    /// Remove the field, or move it under `arcus: <host>:` for a host that shows it.
    DroppedField,
    /// An item that the model is meant to start and cannot.
    ///
    /// `disable-model-invocation` on an agent removes it from Copilot CLI's registry, although dispatch by an
    /// orchestrator is model invocation too. On a skill it makes every instruction to load that skill fail, and
    /// with `user-invocable: false` beside it nobody can start the skill.
    ///
    /// Remove the key. `user-invocable: false` hides an item from people instead.
    Undispatchable,
    /// A tool name that does not exist.
    ///
    /// Hosts drop a misspelt name without a word: an allowlist loses the tool, and a denylist denies nothing. A
    /// retired name such as `MultiEdit` is a warning in an allowlist and harmless in a denylist.
    ///
    /// Write a Claude Code tool such as `Read`, or `mcp__<server>` for an MCP server. Declare a tool that is newer than
    /// arcus under `extra-tools` in `arcus.toml`.
    UnknownTool,
    /// A host cannot give an agent a power that its source grants.
    ///
    /// The agent would run without the tool and answer anyway.
    ///
    /// Grant a tool that the host has, or build the agent only for the other hosts.
    UnavailableTool,
    /// A host would give an agent more than its source grants.
    ///
    /// No guard can hold it either: Gemini CLI does not tell a hook which agent is calling, so `Bash(git:*)` would be a
    /// whole shell there, and Codex skips a guard until each user has trusted it.
    ///
    /// Grant the whole tool or none of it, or build the agent only for the hosts that enforce the restriction. In a
    /// `.claude/` folder, `arcus check --fix` adds the hook that starts the guard.
    UnenforcedRestriction,
    /// An agent keeps a way around its restriction.
    ///
    /// Its denylist denies writing, or it declares `read-only`, while a shell, dispatch or `memory` remains: a shell
    /// redirects into a file, and a dispatched agent is not bound by its parent's tools. Under `read-only`, MCP
    /// tools that the agent does not name count as well. So does inline shell in a skill that it preloads. A shell
    /// counts even with a scope, since `git log --output=x` writes. Any scope is bypassed if the agent can dispatch
    /// one that has every tool. A scope beside a whole shell is a warning.
    ///
    /// List only reading tools in `tools`, and hand the agent what it needs in its prompt. Beside a scope, name the
    /// agents that it may start, as in `Agent(reviewer)`.
    BypassedRestriction,
    /// A team's own files give the model one text twice.
    ///
    /// Copilot CLI loads both `CLAUDE.md` and `AGENTS.md`, and loads a rule again where `CLAUDE.md` imports it. A link and
    /// an exact copy arrive once.
    ///
    /// Make one file a link to the other, or take out the import.
    RepeatedInstructions,
    /// A command pattern that allows any command.
    ///
    /// `Bash(bash:*)`, `Bash(python:*)` and `Bash(* --help)` read as limits, and the agent can run whatever it likes
    /// through them.
    ///
    /// Name the script or the subcommand, as in `Bash(python scripts/report.py:*)`, or write `Bash`.
    OpenPattern,
    /// A harmless loss on some host.
    ///
    /// A todo or question tool, a pre-approval in `allowed-tools`, or the end user's own MCP servers when a
    /// denylist has to become an allowlist.
    ///
    /// Nothing is unsafe. Remove the entry if the agent does not need it on any host.
    NarrowedTools,
    /// Prose hands a restricted agent's file to a generic subagent.
    ///
    /// The subagent reads `tools:` as text, so nothing enforces it.
    ///
    /// Dispatch the agent by its reference, as in `kit:reviewer`.
    AdvisoryDispatch,
    /// An agent with neither `tools` nor a denylist.
    ///
    /// It holds every tool of the session, the shell and the end user's MCP servers among them.
    ///
    /// List the tools that it needs, as in `tools: Read, Grep`, or write `tools: "*"` to say that all of them are meant.
    ImplicitTools,
    /// The prose says that an agent is read-only and its tools do not.
    ///
    /// A sentence in a prompt is advice to the model; only the tool list is enforced.
    ///
    /// List only reading tools, and add `arcus: {read-only: true}` to have that proved on every host.
    ImpliedRestriction,
    /// A model that a host cannot resolve.
    ///
    /// The dispatch fails, or the agent runs on another model. A tier that a host lacks inherits the session's
    /// model instead, with a warning.
    ///
    /// Use a tier word, or map the model under `[host.<id>] models` in `arcus.toml`.
    UnknownModel,
    /// A subagent pinned to a model that may cost more than its parent's.
    ///
    /// VS Code fails such a dispatch and does not fall back.
    ///
    /// To use the session's model there, put a line such as `models = { opus = "inherit" }` under `[host.vscode]` in `arcus.toml`.
    CostlierSubagent,
    /// A reference to an item that does not exist, or that is not built for a host.
    ///
    /// The model is told to use something that it cannot find. In resources, only those that a definition reaches
    /// are checked.
    ///
    /// Correct the name, or put the sentence in an `<!-- only: … -->` block.
    DanglingReference,
    /// `x:<name>` recurs with the names of real items, and `x` is not the reference prefix.
    ///
    /// Such references are not rewritten, so no host resolves them.
    ///
    /// Set `reference-prefix` in `arcus.toml`.
    UndeclaredPrefix,
    /// An agent is told to load a skill or dispatch an agent, and lacks the tool for it.
    ///
    /// It says that it cannot, then answers anyway. A mention, such as "Dispatched by kit:lead", is no instruction.
    ///
    /// Add `Skill` or `Agent` to its `tools`, or reword the sentence.
    UnreachableReference,
    /// An agent and a skill share a name, the text does not say which it means, and a host spells them differently.
    ///
    /// arcus writes the agent's spelling, which may be the wrong one.
    ///
    /// Put the word "agent" or "skill" beside the reference.
    AmbiguousReference,
    /// Prose tells the model to call a tool that has no counterpart on a targeted host.
    ///
    /// The model skips the step with no error. A prohibition, or text that names the host beside the tool, is fine.
    ///
    /// Describe the step without the tool, or put it in an `<!-- only: … -->` block.
    HostOnlyTool,
    /// A placeholder that a host leaves as it is, where no translation exists.
    ///
    /// The model would get the placeholder in place of its value. A root variable that no shipped path follows is
    /// plain text.
    ///
    /// Move the text into a skill, which every host can give its folder, or into an `<!-- only: … -->` block.
    UnsupportedText,
    /// A hook or MCP server starts a script that will not be there.
    ///
    /// The file does not ship, or its path is relative and so starts in the user's project, or a server's
    /// `command` holds its arguments too. A guard that is not found lets every call through.
    ///
    /// Write the path from `${CLAUDE_PLUGIN_ROOT}`, and see that git tracks the file and `exclude` does not name it.
    MissingScript,
    /// A path that will not lead to its file after an install.
    ///
    /// A text links to a file that the plugin does not have, or names a shipped file by a place such as
    /// `~/.claude/skills/`. A hook or server names the author's home folder, or a server has a `~`, which no shell
    /// expands there. It is a warning where the path may work, or may be a sample.
    ///
    /// Add the missing file, or start the path with `${CLAUDE_SKILL_DIR}`, `${CLAUDE_PLUGIN_ROOT}` or `${HOME}`.
    DeadPath,
    /// Inline shell that stops its skill from loading, or a sample of it that runs.
    ///
    /// Claude Code runs each `` !`command` `` before the model sees the skill, also in a block of code. It asks nobody:
    /// unless it knows that the command only reads or a rule allows it, the whole skill fails.
    ///
    /// Add a rule for the command to `allowed-tools`, as in `Bash(npm view:*)`. Move a sample to a file of its own.
    UnapprovedShell,
    /// A hook or MCP server starts a script directly, and the script has no run bit.
    ///
    /// A guard that cannot start lets every call through. CRLF or a byte-order mark in a shell script or a `#!` line is a
    /// warning.
    ///
    /// Run `chmod +x` on it, or put its interpreter in front.
    NonExecutableScript,
    /// A hook's matcher or `if` rule that never holds, on every host or on some.
    ///
    /// A misspelt or lower-case tool name, `Bash(git *)` as a matcher, an invalid regular expression, or a tool that a
    /// host does not have. The hook never runs, and nothing says so.
    ///
    /// Correct it, or build the hooks file only for the hosts where it holds.
    DeadMatcher,
    /// A hook reads the call from a variable such as `CLAUDE_TOOL_INPUT`.
    ///
    /// Some guides show that, but no host sets these variables. The hook sees an empty call, and a guard lets it through.
    /// Any other `CLAUDE_` variable that Claude Code does not set is a warning, unless the script allows for that.
    ///
    /// Read the JSON on standard input, as in `jq -r .tool_input.command`.
    UnsetVariable,
    /// `${CLAUDE_PLUGIN_ROOT}` or `${CLAUDE_PROJECT_DIR}` without quotes in a hook's command.
    ///
    /// The shell splits the path at a space, so the hook fails for anyone whose folder has one.
    ///
    /// Put double quotes around it.
    UnquotedRoot,
    /// A host starts an MCP server somewhere other than the project's folder.
    ///
    /// Some hosts start a plugin's server in the plugin's folder, so one that works on the project does not find it.
    ///
    /// Most servers do not mind. If this one works on the files of its folder, build with `--scope project`.
    WrongFolder,
    /// The file that lists the plugin's MCP servers makes a host skip another list in the project.
    ///
    /// Copilot CLI reads `.github/mcp.json` only when there is no `.mcp.json`, so the servers in it stop being started.
    ///
    /// Move those servers to `.mcp.json`, where arcus leaves them as they are.
    HiddenServers,
    /// A `$` and a number in a command that may be an argument or a sample.
    ///
    /// Nothing else in the command says that it takes so many arguments, so arcus keeps the text as it is on every
    /// host. Prices, SQL and awk fields are recognised and need nothing.
    ///
    /// Add an `argument-hint` to make it an argument, or put a backslash before it.
    AmbiguousPlaceholder,
    /// A script opens a file at a path where a host allows no such file.
    ///
    /// Where a host would run or load a resource, arcus moves the plugin's root to a subfolder. Claude Code sets
    /// that root itself, and would load a copy in `agents/` as a second agent.
    ///
    /// Put the definition where arcus writes it, as in `agents/<name>.md`. A waiver leaves the path without a file on that host.
    ReservedPath,
    /// The plugin names a file that a clone has and that does not ship.
    ///
    /// `exclude` removes it, or it is of a kind that is left out: the repository's own instructions, another
    /// host's manifest, a personal file or a nested repository. The path works in the source and is dead in a build.
    ///
    /// Take it out of `exclude`, name its very path under `include`, or remove the mention.
    UnshippedFile,
    /// git tracks a file that usually holds a secret, such as `.env` or a private key.
    ///
    /// Every user of the plugin would get a copy of it.
    ///
    /// Name it under `exclude`, or name its very path under `include`. A waiver leaves it out.
    TrackedSecret,
    /// A release would hold a file that its author has made no decision on. Only `package` reports it.
    ///
    /// At the root of a repository that is a top-level entry which is no component and which the plugin does not
    /// mention. In any plugin it is a tracked file that is hidden, that an ignore rule matches, or that lies in the
    /// output folder.
    ///
    /// Name each under `include` or `exclude` in `arcus.toml`. A script may import a folder that no text mentions.
    UndecidedFile,
    /// A host would load, from a folder it shares with another, an item that was meant for the other.
    ///
    /// In project and user scope Copilot CLI and VS Code read `.claude/agents` and ignore the denylists there, and
    /// OpenCode reads `.claude/skills`.
    ///
    /// Build the item for every host that reads its folder, or ship it in a plugin.
    LeakedItem,
    /// A marketplace lists a remote plugin, and the output has no marketplace to list it in.
    ///
    /// arcus fetches nothing. OpenCode, Cursor and every host in project or user scope get the local plugins alone.
    ///
    /// Build the remote plugin in its own repository, or copy it into this one.
    RemotePlugin,
    /// A file that lies where no host looks for it, or is named almost as a host wants it.
    ///
    /// Only `skills/<name>/SKILL.md` loads as a skill; `skills/x.md` and deeper folders do not. Neither do
    /// `Agents/`, `.claude-plugin/agents/` or `a.md.txt`.
    ///
    /// Move or rename the file, or name its folder under `skills` in `plugin.json`.
    MisplacedFile,
    /// A path that leads out of the repository, loops, or is not a regular file.
    ///
    /// Following it could put a private file into a release.
    ///
    /// Copy the file into the repository, or leave it out with `exclude`. This rule cannot be waived.
    UnsafePath,
    /// A file or folder whose name Windows cannot hold: a device's name such as `aux.md`, one with any of `: * ? " < > |`,
    /// or one that ends with a dot or a space.
    ///
    /// On Windows git refuses to check the repository out, so no host can install the plugin there.
    ///
    /// Rename it, or leave it out with `exclude`. Waive this rule if the plugin is not for Windows.
    UnportableName,
    /// Two items meet in one output name, ignoring case.
    ///
    /// A host keeps one of them, and which one depends on the host and the file system.
    ///
    /// Rename one. This rule cannot be waived.
    NameCollision,
    /// A value is longer than a host takes, or a file is larger than arcus reads.
    ///
    /// Copilot CLI drops a skill whose description has more than 1,024 characters. It is a warning where the
    /// descriptions of all skills pass a host's budget, so that the model is not told what some are for.
    ///
    /// Shorten it. A waiver cuts a description to the limit; other limits cannot be waived.
    OverLimit,
    /// The output works only with a host setting.
    ///
    /// Nested dispatch, for one, is off by default in VS Code and OpenCode. The output's install notes name each
    /// setting.
    ///
    /// Tell your users, and then allow the rule in `arcus.toml`.
    NeedsSetting,
    /// A restriction rests on a host's documentation, and nobody has seen the host enforce it.
    ///
    /// Kiro and Cursor have no build that runs offline, so `arcus verify` cannot check them. Other hosts that were run
    /// accept keys that their documentation describes, and ignore them.
    ///
    /// Try the restriction on the host yourself, and then allow the rule.
    UnmeasuredRestriction,
    /// A waiver that matched nothing on the hosts built, or an `[[only]]` entry that matches no file.
    ///
    /// It would hide the next real finding in that place.
    ///
    /// Remove it.
    UnusedWaiver,
    /// A built file is missing, edited, out of date or left over. Only `check --drift` looks.
    ///
    /// The committed output no longer says what the source says.
    ///
    /// Run `arcus build` and commit the result.
    StaleOutput,
    /// In an installable repository, a host would install something other than its build.
    ///
    /// Your own `.claude-plugin/marketplace.json` installs the source, which lacks a guard or has another host's text.
    /// Or a hand-written marketplace outranks the generated one. A manifest in the root is a warning, since it matters
    /// only to those who do not follow your README.
    ///
    /// Run `arcus check --fix` for your marketplace, and remove any other such file.
    BypassedBuild,
    /// In an installable repository, git ignores a built file.
    ///
    /// No clone would have the file, so users would install a plugin with a part missing.
    ///
    /// Set `out` to a folder that git does not ignore, or end `.gitignore` with the line that the finding gives.
    IgnoredOutput,
    /// An agent or a hook that someone has added to a host's folder by hand. Only `check --drift` looks, in a team's project.
    ///
    /// It holds powers that the `.claude/` folder never granted, and no review of that folder shows them.
    ///
    /// Move it into `.claude/`, or list it under `own-files` in `arcus.toml`.
    HandAdded,
    /// A file that arcus did not write, or that was edited since, lies in the way of the output.
    ///
    /// arcus overwrites and removes only what its manifest lists and nobody has changed.
    ///
    /// Move the edit into the source. `arcus build --force` backs the file up and replaces it. This rule cannot be
    /// waived.
    OutputConflict,
    /// An old name for a tool, or an old way to list tools, that a host still takes. Only `audit` reports it.
    ///
    /// It may grant more than it seems to: VS Code's `new` installs extensions and runs commands.
    ///
    /// Write what the host calls it now.
    LegacyTool,
    /// The copies of one item for several hosts disagree. Only `audit` and `import` report it.
    ///
    /// In `audit` a difference in powers is an error, and one in the model or the body a warning.
    ///
    /// Make the copies agree, or let `arcus import` merge them into one source.
    DriftedCopy,
    /// Something in a native file that `import` could not carry into the source.
    ///
    /// A key that its host ignores, a prompt file's `tools`, or a host's own hooks and servers.
    ///
    /// Write it again in the source's terms, or keep the original beside the built files.
    NotImported,
}

impl Rule {
    pub fn default_severity(self) -> Severity {
        match self {
            Self::NarrowedTools
            | Self::OpenPattern
            | Self::RepeatedInstructions
            | Self::RejectedSource
            | Self::AdvisoryDispatch
            | Self::ImplicitTools
            | Self::ImpliedRestriction
            | Self::CostlierSubagent
            | Self::UndeclaredPrefix
            | Self::AmbiguousReference
            | Self::UnquotedRoot
            | Self::UnapprovedShell
            | Self::WrongFolder
            | Self::HiddenServers
            | Self::AmbiguousPlaceholder
            | Self::NeedsSetting
            | Self::UnmeasuredRestriction
            | Self::RemotePlugin
            | Self::LegacyTool
            | Self::NotImported
            | Self::UnusedWaiver => Severity::Warning,
            _ => Severity::Error,
        }
    }

    /// Whether there is still an output to write when a finding of this rule is accepted.
    pub fn can_be_waived(self) -> bool {
        !matches!(
            self,
            Self::InvalidYaml
                | Self::InvalidSyntax
                | Self::InvalidValue
                | Self::UnsafePath
                | Self::NameCollision
                | Self::OutputConflict
        )
    }

    /// Whether its findings are about what a host can do, and no mistake of the author's.
    pub fn is_a_trade_off(self) -> bool {
        matches!(
            self,
            Self::IgnoredField
                | Self::UnavailableTool
                | Self::UnenforcedRestriction
                | Self::BypassedRestriction
                | Self::NarrowedTools
                | Self::CostlierSubagent
                | Self::HostOnlyTool
                | Self::WrongFolder
                | Self::RemotePlugin
                | Self::NeedsSetting
                | Self::UnmeasuredRestriction
        )
    }

    /// The rule of that name, or advice on which was meant.
    pub fn named(name: &str) -> Result<Self, String> {
        name.parse().map_err(|_| {
            match crate::base::words::nearest(name, <Self as VariantNames>::VARIANTS.iter().copied()) {
                Some(rule) => format!("did you mean `{rule}`?"),
                None => "`arcus rules` lists the rules".to_owned(),
            }
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, Serialize)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

/// What the author made of a rule under `[rules]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, schemars::JsonSchema, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
    Allow,
}
