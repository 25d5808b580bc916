//! The folders, environment and clock that a driver runs its host with.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Map, Value};

use super::copy::Manifests;
use super::{copy, launch, processes, settings};

use crate::lab::harness::model::{ModelScript, Moves, Prompt, ScriptedModel};
use crate::lab::harness::session::{Failure, Session};
use crate::lab::harness::{HOME, HOST_LOG, Job, PROJECT, REQUESTS};

const POLL: Duration = Duration::from_millis(20);

pub struct Stage<'a> {
    pub job: &'a Job,
    pub session: &'a Session,
    /// Holds the other folders, the logs and whatever the driver writes.
    pub root: PathBuf,
    pub home: PathBuf,
    pub project: PathBuf,
    pub plugins: Vec<PathBuf>,
    pub model: Arc<ScriptedModel>,
    /// Set once nobody waits for the result.
    abandoned: &'a AtomicBool,
    log: File,
    /// Where the output of the latest process begins.
    log_start: u64,
    running: Vec<Child>,
}

impl<'a> Stage<'a> {
    pub fn new(
        job: &'a Job,
        manifests: Manifests,
        moves: &'static Moves,
        root: &Path,
        abandoned: &'a AtomicBool,
    ) -> io::Result<Self> {
        let session = &job.session;
        let [home, project, plugin] = [HOME, PROJECT, "plugin"].map(|name| root.join(name));
        let copies = [
            (&session.home, &home),
            (&session.backdrop, &project),
            (&session.project, &project),
            (&session.plugin, &plugin),
        ];
        for (from, to) in copies {
            match from {
                Some(from) if session.run_code => copy::whole(from, to)?,
                Some(from) => {
                    copy::definitions(from, to, manifests)?;
                    for path in session.trusted.iter().filter(|path| from.join(path).is_file()) {
                        write_file(&to.join(path), fs::read(from.join(path))?)?;
                    }
                }
                None => fs::create_dir_all(to)?,
            }
        }
        fs::create_dir_all(root.join("tmp"))?;

        let placeholders = [("{project-folder}", &project), ("{plugin-folder}", &plugin)];
        let placeholders = placeholders.map(|(name, path)| (name, path.display().to_string())).to_vec();
        let mut script = ModelScript::new(moves, &session.steps, placeholders);
        script.has_trials = !session.no_trials;
        script.may_lack_tools = session.launch.is_some();
        let plugins = match session.members.as_slice() {
            [] if session.plugin.is_some() => vec![plugin],
            members => members.iter().map(|member| plugin.join(member)).collect(),
        };
        Ok(Self {
            job,
            session,
            root: root.to_owned(),
            home,
            project,
            plugins,
            model: ScriptedModel::start(script, File::create(root.join(REQUESTS))?)?,
            abandoned,
            log: File::options().create(true).append(true).open(root.join(HOST_LOG))?,
            log_start: 0,
            running: Vec::new(),
        })
    }

    /// A command that runs in the project, with nothing of the user's environment but `PATH`.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.project).stdin(Stdio::null()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.env("HOME", &self.home).env("PWD", &self.project).env("TMPDIR", self.root.join("tmp"));
        command.envs([("LANG", "C.UTF-8"), ("TERM", "dumb"), ("NO_COLOR", "1"), ("DO_NOT_TRACK", "1")]);
        // The model refuses to forward, which stops most traffic even where there is no network namespace.
        command.envs(["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"].map(|name| (name, &self.model.url)));
        command.envs(["no_proxy", "NO_PROXY"].map(|name| (name, "127.0.0.1,localhost")));
        command
    }

    /// The host's program, where it is a Node script. Compiling it takes most of a start.
    pub fn node_command(&self) -> Command {
        let mut command = self.command(&self.job.program);
        command.env("NODE_COMPILE_CACHE", &self.job.cache);
        command
    }

    /// Hosts search upwards for settings as far as the root of a repository, and a worktree needs a commit.
    pub fn make_repository(&mut self) -> Result<(), Failure> {
        let author = ["-c", "user.name=arcus", "-c", "user.email=arcus@example.invalid"];
        for arguments in [&["init", "--quiet"][..], &["commit", "--quiet", "--allow-empty", "--message=Start"]] {
            let mut git = self.command(Path::new("git"));
            let status = self.run(git.env("GIT_CONFIG_NOSYSTEM", "1").args(author).args(arguments))?;
            if !status.success() {
                return Err(Failure::Setup(format!("could not be set up: git {}", self.exited(status))));
            }
        }
        Ok(())
    }

    /// The session's servers, each in the form that `entry` gives to a program and its arguments.
    pub fn servers(&self, entry: impl Fn(&str, &[&str]) -> Value) -> io::Result<Map<String, Value>> {
        let program = std::env::current_exe()?;
        let servers = self.session.servers.iter().map(|(name, tools)| {
            let arguments = ["harness", "mcp", name].into_iter().chain(tools.iter().map(String::as_str));
            (name.clone(), entry(&program.to_string_lossy(), &arguments.collect::<Vec<_>>()))
        });
        Ok(servers.collect())
    }

    /// The driver's own settings, overridden by the session's.
    pub fn settings(&self, mut own: Value) -> String {
        if let Some(fields) = own.as_object_mut() {
            fields.extend(self.session.settings.clone());
        }
        own.to_string()
    }

    /// Adds the driver's own settings, and then the session's, to this file of the home.
    pub fn add_settings(&self, file: &str, own: Value) -> io::Result<()> {
        settings::add(&self.home.join(file), [own, Value::Object(self.session.settings.clone())])
    }

    /// Makes this folder of the home, where the host keeps its logs, the run's folder for them.
    pub fn link_logs(&self, folder: &str) -> io::Result<()> {
        let folder = self.home.join(folder);
        fs::create_dir_all(&folder)?;
        #[cfg(unix)]
        std::os::unix::fs::symlink(folder, self.root.join(crate::lab::harness::OWN_LOGS))?;
        Ok(())
    }

    pub fn start(&mut self, command: &mut Command) -> Result<(), Failure> {
        self.spawn(command.stdout(self.log.try_clone()?).stderr(self.log.try_clone()?))
    }

    fn spawn(&mut self, command: &mut Command) -> Result<(), Failure> {
        command.envs(&self.session.env);
        writeln!(self.log, "$ {command:?}")?;
        self.log_start = self.log.metadata()?.len();
        let started = processes::in_own_group(command).spawn();
        let program = command.get_program().display();
        self.running.push(started.map_err(|error| Failure::Setup(format!("cannot start {program}: {error}")))?);
        Ok(())
    }

    /// Runs the command to its end, and ends whatever it left behind.
    pub fn run(&mut self, command: &mut Command) -> Result<ExitStatus, Failure> {
        self.start(command)?;
        let status = self.wait(Self::first_exit);
        self.end_processes();
        status
    }

    /// Runs a host that takes one prompt and exits. It may refuse a typed prompt, but not the main one.
    pub fn run_prompt(&mut self, prompt: &Prompt, command: &mut Command) -> Result<(), Failure> {
        let status = match &self.session.launch {
            Some(given) => self.run(&mut launch::command(given, command, &prompt.text, &self.model.url)?)?,
            None => self.run(command)?,
        };
        let is_fine = !prompt.is_main || (status.success() && self.model.script().is_open());
        if is_fine { Ok(()) } else { Err(self.exited(status)) }
    }

    /// Runs an interactive host until the model has had its last word, or the screen shows `refusal`.
    pub fn run_on_terminal(&mut self, command: &mut Command, refusal: &str) -> Result<(), Failure> {
        let (mut screen, device) = processes::terminal()?;
        self.spawn(command.env("TERM", "xterm").stdin(device.try_clone()?).stdout(device.try_clone()?).stderr(device))?;
        let mut log = self.log.try_clone()?;
        std::thread::spawn(move || io::copy(&mut screen, &mut log));
        let is_over = |stage: &Self| stage.model.script().is_closed() || stage.output().contains(refusal);
        let ended = self.wait_for(|stage| is_over(stage).then_some(()));
        self.end_processes();
        ended
    }

    pub fn next_prompt(&self) -> Option<Prompt> {
        self.model.script().next_prompt()
    }

    /// Waits for `found` to give something. Everything that was started has to keep running meanwhile.
    pub fn wait_for<T>(&mut self, mut found: impl FnMut(&Self) -> Option<T>) -> Result<T, Failure> {
        self.wait(|stage| match found(stage) {
            Some(value) => Some(Ok(value)),
            None => stage.first_exit().map(|status| Err(stage.exited(status))),
        })?
    }

    /// The clock starts again whenever the host gets further in the script, so a large plugin needs no larger limit.
    fn wait<T>(&mut self, mut found: impl FnMut(&mut Self) -> Option<T>) -> Result<T, Failure> {
        let (mut progress, mut since) = (self.model.script().progress(), Instant::now());
        loop {
            if let Some(value) = found(self) {
                return Ok(value);
            }
            if self.abandoned.load(Ordering::Relaxed) {
                return Err(Failure::Setup("was interrupted".to_owned()));
            }
            let script = self.model.script();
            if script.progress() != progress {
                (progress, since) = (script.progress(), Instant::now());
                // The parent shows this number. If it is gone, `abandoned` says so.
                let _ = writeln!(io::stdout(), "{}", script.steps_done());
            } else if since.elapsed().as_secs() >= self.job.patience {
                return Err(Failure::Stalled { seconds: self.job.patience, last_words: self.last_words() });
            }
            drop(script);
            std::thread::sleep(POLL);
        }
    }

    fn first_exit(&mut self) -> Option<ExitStatus> {
        self.running.iter_mut().find_map(|child| child.try_wait().ok().flatten())
    }

    pub fn exited(&self, status: ExitStatus) -> Failure {
        Failure::Exited { status: status.to_string(), code: status.code(), last_words: self.last_words() }
    }

    /// The end of what the latest process printed.
    pub fn output(&self) -> String {
        const LIMIT: u64 = 64 * 1024;
        let read = || -> io::Result<Vec<u8>> {
            let mut log = File::open(self.root.join(HOST_LOG))?;
            log.seek(SeekFrom::Start(self.log_start.max(log.metadata()?.len().saturating_sub(LIMIT))))?;
            let mut bytes = Vec::new();
            log.take(LIMIT).read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        String::from_utf8_lossy(&read().unwrap_or_default()).into_owned()
    }

    /// The last few lines as one short line, without colours or the sandbox's path.
    pub fn last_words(&self) -> String {
        let output = self.output().replace(&format!("{}/", self.root.display()), "");
        let plain = anstream::adapter::strip_str(&output).to_string();
        let lines: Vec<&str> = plain.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        lines[lines.len().saturating_sub(3)..].join(" ").chars().take(300).collect()
    }

    pub fn end_processes(&mut self) {
        processes::end_all(self.running.drain(..).map(|child| child.id()));
    }
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        self.end_processes();
    }
}

pub fn write_file(path: &Path, content: impl AsRef<[u8]>) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, content)
}
