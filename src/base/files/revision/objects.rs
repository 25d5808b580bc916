//! Asks git for objects, through processes that stay open from one question to the next.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, Output, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::base::error::{IoContext, Result};
use crate::base::files::OpenFile;

/// Each process starts with its first question.
#[derive(Debug)]
pub struct Objects {
    folder: PathBuf,
    sizes: Mutex<Option<CatFile>>,
    contents: Mutex<Option<CatFile>>,
}

impl Objects {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, sizes: Mutex::new(None), contents: Mutex::new(None) }
    }

    pub fn size(&self, id: &str) -> io::Result<u64> {
        let mut process = self.sizes.lock().unwrap_or_else(PoisonError::into_inner);
        self.started(&mut process, "--batch-check=%(objectsize)")?.ask(id)
    }

    pub fn open(&self, id: &str) -> io::Result<OpenFile<'_>> {
        let mut process = self.contents.lock().unwrap_or_else(PoisonError::into_inner);
        let size = self.started(&mut process, "--batch=%(objectsize)")?.ask(id)?;
        Ok(OpenFile { size, bytes: Box::new(BlobReader { process, left: size }) })
    }

    fn started<'a>(&self, process: &'a mut Option<CatFile>, mode: &str) -> io::Result<&'a mut CatFile> {
        match process {
            Some(running) => Ok(running),
            None => Ok(process.insert(CatFile::start(&self.folder, mode)?)),
        }
    }
}

#[derive(Debug)]
struct CatFile {
    child: Child,
    questions: ChildStdin,
    answers: BufReader<ChildStdout>,
}

impl CatFile {
    fn start(folder: &Path, mode: &str) -> io::Result<Self> {
        let mut child = git(folder, &["cat-file", mode]).stderr(Stdio::null()).spawn()?;
        let (Some(questions), Some(answers)) = (child.stdin.take(), child.stdout.take()) else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };
        Ok(Self { child, questions, answers: BufReader::with_capacity(64 << 10, answers) })
    }

    /// The size of an object, which is the first line of the answer.
    fn ask(&mut self, id: &str) -> io::Result<u64> {
        self.questions.write_all(format!("{id}\n").as_bytes())?;
        let mut line = String::new();
        self.answers.read_line(&mut line)?;
        line.trim_end().parse().map_err(|_| io::Error::other("git does not have its content"))
    }
}

impl Drop for CatFile {
    fn drop(&mut self) {
        // It only reads, so nothing is left half done.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The bytes of one object. It holds the process, whose next answer starts after them.
struct BlobReader<'a> {
    process: MutexGuard<'a, Option<CatFile>>,
    left: u64,
}

impl Read for BlobReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(process) = self.process.as_mut() else { return Err(io::ErrorKind::BrokenPipe.into()) };
        let count = process.answers.by_ref().take(self.left).read(buffer)?;
        if count == 0 && self.left > 0 && !buffer.is_empty() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        self.left -= count as u64;
        Ok(count)
    }
}

impl Drop for BlobReader<'_> {
    /// Skips what was not read, and the line end that git puts after an object.
    fn drop(&mut self) {
        let Some(process) = self.process.as_mut() else { return };
        let rest = self.left + 1;
        let skipped = io::copy(&mut process.answers.by_ref().take(rest), &mut io::sink());
        if skipped.ok() != Some(rest) {
            *self.process = None;
        }
    }
}

/// Runs git to its end.
pub fn ask_git(folder: &Path, arguments: &[&str], input: &str) -> Result<Output> {
    let mut child = git(folder, arguments).stderr(Stdio::piped()).spawn().cannot("run", Path::new("git"))?;
    let questions = child.stdin.take();
    // git answers while it is asked, so both ends have to move. If it stops listening, its status says why.
    thread::scope(|scope| {
        if let Some(mut questions) = questions {
            scope.spawn(move || questions.write_all(input.as_bytes()));
        }
        child.wait_with_output().cannot("run", Path::new("git"))
    })
}

/// The first line of what git said on failing.
pub fn complaint(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or_default().trim_start_matches("fatal: ").to_owned()
}

/// These commands read objects and never the index, so no program that the settings name can run.
fn git(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new("git");
    command.current_dir(folder).args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
    command
}
