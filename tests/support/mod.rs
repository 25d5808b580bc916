//! A folder of files to run arcus in, and what a run left there.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

pub const HOSTS: [&str; 4] = ["claude-code", "copilot-cli", "vscode", "opencode"];

pub struct Dir(tempfile::TempDir);

impl Dir {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A plugin named `kit` with these files.
    pub fn plugin(files: &[(&str, &str)]) -> Self {
        let dir = Self::empty();
        dir.write(".claude-plugin/plugin.json", r#"{"name": "kit"}"#);
        dir.with(files)
    }

    /// A plugin with the one agent `a`, which has these frontmatter lines besides its name and description.
    pub fn agent(fields: &str, body: &str) -> Self {
        Self::plugin(&[("agents/a.md", &definition("a", fields, body))])
    }

    /// A plugin with the one skill `s`.
    pub fn skill(fields: &str, body: &str) -> Self {
        Self::plugin(&[("skills/s/SKILL.md", &definition("s", fields, body))])
    }

    /// A copy of a folder in `fixtures/`.
    pub fn fixture(name: &str) -> Self {
        Self::copy_of(&format!("fixtures/{name}"))
    }

    /// A copy of any folder of this repository.
    pub fn copy_of(folder: &str) -> Self {
        let (dir, from) = (Self::empty(), Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
        for path in files_in(&from).iter().filter(|path| !path.starts_with("dist/")) {
            dir.write(path, "");
            fs::copy(from.join(path), dir.path(path)).unwrap();
        }
        dir
    }

    pub fn with(self, files: &[(&str, &str)]) -> Self {
        files.iter().for_each(|(path, text)| self.write(path, text));
        self
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), bytes).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path))
            .unwrap_or_else(|error| panic!("{path}: {error}; found {:#?}", self.files("")))
    }

    pub fn has(&self, path: &str) -> bool {
        self.path(path).exists()
    }

    /// The files under a folder, from that folder, in order.
    pub fn files(&self, folder: &str) -> Vec<String> {
        files_in(&self.path(folder))
    }

    #[track_caller]
    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    /// The frontmatter of a Markdown file.
    #[track_caller]
    pub fn header(&self, path: &str) -> Value {
        serde_yaml::from_str(self.read(path).strip_prefix("---\n").unwrap().split_once("\n---\n").unwrap().0).unwrap()
    }

    #[track_caller]
    pub fn body(&self, path: &str) -> String {
        self.read(path).split_once("\n---\n").unwrap().1.to_owned()
    }

    /// arcus, to run here with `home/` as the home folder and none of the developer's own folders.
    pub fn command(&self) -> std::process::Command {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_arcus"));
        command.current_dir(self.0.path()).env("HOME", self.path("home")).env("USERPROFILE", self.path("home"));
        // The help is wrapped to this width.
        command.env("COLUMNS", "100");
        for variable in folder_variables() {
            command.env_remove(variable);
        }
        command
    }

    /// Arguments are split at spaces.
    pub fn run(&self, arguments: &str) -> Run {
        self.run_with(&[], arguments)
    }

    /// The same with more variables, each of which names a folder in here.
    pub fn run_with(&self, folders: &[(&str, &str)], arguments: &str) -> Run {
        let mut command = self.command();
        command.args(arguments.split_whitespace());
        for (variable, folder) in folders {
            command.env(variable, self.path(folder));
        }
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Run { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// Builds, which has to pass.
    #[track_caller]
    pub fn build(self, arguments: &str) -> Self {
        self.run(&format!("build {arguments}")).exits(0);
        self
    }

    /// The diagnostics of `check`.
    #[track_caller]
    pub fn diagnostics(&self, arguments: &str) -> Vec<Value> {
        let run = self.run(&format!("check --format json {arguments}"));
        let report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.stderr));
        let diagnostics = report["diagnostics"].as_array().unwrap().clone();
        run.exits(diagnostics.iter().any(|it| it["severity"] == "error").into());
        diagnostics
    }

    /// Each diagnostic as `error rule file:line:column`, then its hosts unless it has all four.
    #[track_caller]
    pub fn findings(&self, arguments: &str) -> Vec<String> {
        self.diagnostics(arguments).iter().map(one_line).collect()
    }

    /// The same for one rule.
    #[track_caller]
    pub fn findings_of(&self, rule: &str) -> Vec<String> {
        self.diagnostics("").iter().filter(|it| it["rule"] == rule).map(one_line).collect()
    }

    /// The same for errors.
    #[track_caller]
    pub fn errors(&self, arguments: &str) -> Vec<String> {
        self.findings(arguments).iter().filter_map(|line| Some(line.strip_prefix("error ")?.to_owned())).collect()
    }

    #[track_caller]
    pub fn git(&self, arguments: &str) -> bool {
        let mut git = std::process::Command::new("git");
        git.current_dir(self.0.path())
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .env_remove("GIT_DIR")
            .env_remove("GIT_INDEX_FILE");
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "init.defaultBranch=main"]);
        git.args(arguments.split_whitespace()).output().unwrap().status.success()
    }
}

/// The variables of this process that may move a host's folder, whichever hosts there are.
pub fn folder_variables() -> Vec<String> {
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    names.filter(|name| name.ends_with("_HOME") || name.ends_with("_CONFIG_DIR")).collect()
}

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.stderr, self.stdout);
        self
    }
}

/// The first of `fields` is on line 4.
pub fn definition(name: &str, fields: &str, body: &str) -> String {
    let fields = if fields.is_empty() { String::new() } else { format!("{fields}\n") };
    format!("---\nname: {name}\ndescription: Does {name}.\n{fields}---\n{body}")
}

pub fn one_line(diagnostic: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let mut words = vec![text(&diagnostic["severity"]), text(&diagnostic["rule"])];
    let locations = diagnostic["locations"].as_array().unwrap();
    words.extend(locations.iter().map(|it| format!("{}:{}:{}", text(&it["file"]), it["line"], it["column"])));
    let hosts: Vec<_> = diagnostic["hosts"].as_array().unwrap().iter().map(text).collect();
    words.extend((hosts != HOSTS).then(|| hosts.join(",")));
    words.join(" ")
}

fn files_in(folder: &Path) -> Vec<String> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let files = entries.filter(|entry| !entry.file_type().is_dir());
    files.map(|file| file.path().strip_prefix(folder).unwrap().to_str().unwrap().replace('\\', "/")).collect()
}
