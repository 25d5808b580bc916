//! `git.exe` for Wine, which cannot run Git for Windows. It runs this machine's git, and carries its streams and status.
//!
//! Wine can start a Linux program but cannot wait for it or give it a pipe. So Bash connects each stream to a port here.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener};
use std::process::{Command, ExitCode, Stdio};
use std::thread;

const SCRIPT: &str =
    r#"port=/dev/tcp/127.0.0.1/$0; HOME=$1; shift; git "$@" <$port >$port 2>$port; printf %s $? >$port"#;

fn main() -> io::Result<ExitCode> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let mut bash = Command::new(r"Z:\bin\bash");
    bash.args(["-c", SCRIPT, &listener.local_addr()?.port().to_string()]);
    // Wine keeps `HOME` from a Linux program.
    let home = std::env::var("USERPROFILE").map_err(io::Error::other)?;
    for argument in [home].into_iter().chain(std::env::args().skip(1)) {
        bash.arg(argument.strip_prefix("Z:").map_or(argument.clone(), |path| path.replace('\\', "/")));
    }
    // Wine gives no handle that could be waited for or closed.
    std::mem::forget(bash.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);

    let (mut input, mut output, mut errors) = (listener.accept()?.0, listener.accept()?.0, listener.accept()?.0);
    thread::spawn(move || {
        let _ = io::copy(&mut io::stdin(), &mut input);
        input.shutdown(Shutdown::Write)
    });
    let errors = thread::spawn(move || io::copy(&mut errors, &mut io::stderr()));
    let mut buffer = [0; 65536];
    // arcus waits for each answer of `cat-file --batch`, so nothing may stay in a buffer.
    while let length @ 1.. = output.read(&mut buffer)? {
        io::stdout().write_all(&buffer[..length])?;
        io::stdout().flush()?;
    }
    let _ = errors.join();
    let status = io::read_to_string(listener.accept()?.0)?;
    Ok(ExitCode::from(status.parse::<u8>().map_err(io::Error::other)?))
}
