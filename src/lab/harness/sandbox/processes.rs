//! The operating system's part in starting a host, and in ending everything that it started.

use std::fs::File;
use std::io;
use std::process::Command;

/// Makes this process the parent of any descendant that loses its own, so that a daemon cannot slip away.
pub fn adopt_orphans() {
    // Where this fails, as off Linux, process groups are the fallback.
    #[cfg(target_os = "linux")]
    let _ = nix::sys::prctl::set_child_subreaper(true);
}

/// A group of its own keeps the terminal's Ctrl-C from a process, and lets one signal reach all its children.
pub fn in_own_group(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command
}

/// Kills the groups that these processes lead, then every remaining descendant of this process.
#[cfg(unix)]
pub fn end_all(leaders: impl IntoIterator<Item = u32>) {
    use nix::sys::signal::{Signal, kill, killpg};
    use nix::sys::wait::waitpid;
    use nix::unistd::Pid;

    // An error here means that the process is gone already.
    for leader in leaders {
        let _ = killpg(Pid::from_raw(leader.cast_signed()), Signal::SIGKILL);
    }
    // Each round hands the next generation to this process.
    loop {
        let killed: Vec<Pid> =
            children().into_iter().map(Pid::from_raw).filter(|child| kill(*child, Signal::SIGKILL).is_ok()).collect();
        if killed.is_empty() {
            return;
        }
        for child in killed {
            let _ = waitpid(child, None);
        }
    }
}

#[cfg(not(unix))]
pub fn end_all(_leaders: impl IntoIterator<Item = u32>) {}

#[cfg(unix)]
fn children() -> Vec<i32> {
    let own_id = std::process::id().to_string();
    let is_child = |id: &i32| {
        // The line reads "id (name) state parent ...", and the name may hold anything.
        let stat = std::fs::read(format!("/proc/{id}/stat")).unwrap_or_default();
        let stat = String::from_utf8_lossy(&stat);
        stat.rsplit_once(')').and_then(|(_, rest)| rest.split_whitespace().nth(1)) == Some(&own_id)
    };
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).filter(is_child).collect()
}

/// A new terminal: what it shows, and the device that a process attaches to.
#[cfg(unix)]
pub fn terminal() -> io::Result<(File, File)> {
    let size = nix::pty::Winsize { ws_row: 50, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 };
    let ends = nix::pty::openpty(&size, None)?;
    Ok((ends.master.into(), ends.slave.into()))
}

#[cfg(not(unix))]
pub fn terminal() -> io::Result<(File, File)> {
    Err(io::ErrorKind::Unsupported.into())
}

pub fn is_root() -> bool {
    #[cfg(unix)]
    return nix::unistd::geteuid().is_root();
    #[cfg(not(unix))]
    false
}
