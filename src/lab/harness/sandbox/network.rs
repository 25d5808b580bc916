//! A network namespace that holds loopback alone.

use std::io;

/// Moves this process, which must have one thread, and all that it starts. After a failure it is of no further use.
#[cfg(target_os = "linux")]
pub fn isolate() -> io::Result<()> {
    use nix::sched::{CloneFlags, unshare};
    use nix::unistd::{getegid, geteuid};

    if unshare(CloneFlags::CLONE_NEWNET).is_err() {
        // Without privileges it takes a user namespace, in which the user stays who they are.
        let (user, group) = (geteuid(), getegid());
        unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNET)?;
        std::fs::write("/proc/self/setgroups", "deny")?;
        std::fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
        std::fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    }
    raise_loopback()
}

#[cfg(not(target_os = "linux"))]
pub fn isolate() -> io::Result<()> {
    Err(io::Error::other("only Linux has them"))
}

/// `ip link set lo up` as one netlink message, since `ip` may be missing and the ioctl needs `unsafe`.
#[cfg(target_os = "linux")]
fn raise_loopback() -> io::Result<()> {
    use std::net::{Ipv4Addr, TcpListener, TcpStream};
    use std::os::fd::AsRawFd;

    use nix::libc::{IFF_UP, NLM_F_REQUEST, RTM_NEWLINK};
    use nix::sys::socket::{AddressFamily, MsgFlags, SockFlag, SockProtocol, SockType, send, socket};

    const LENGTH: u32 = 32;
    const LOOPBACK_INDEX: i32 = 1;
    let message = [
        // struct nlmsghdr: length, type, flags, sequence and port.
        &LENGTH.to_ne_bytes()[..],
        &RTM_NEWLINK.to_ne_bytes(),
        &(NLM_F_REQUEST as u16).to_ne_bytes(),
        &[0; 8],
        // struct ifinfomsg: family and type, index, flags, the flags to change.
        &[0; 4],
        &LOOPBACK_INDEX.to_ne_bytes(),
        &IFF_UP.to_ne_bytes(),
        &IFF_UP.to_ne_bytes(),
    ];
    let route = socket(AddressFamily::Netlink, SockType::Raw, SockFlag::SOCK_CLOEXEC, SockProtocol::NetlinkRoute)?;
    send(route.as_raw_fd(), &message.concat(), MsgFlags::empty())?;
    // The kernel has acted by the time `send` returns, and a connection shows whether it agreed.
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    TcpStream::connect(listener.local_addr()?).map(drop)
}
