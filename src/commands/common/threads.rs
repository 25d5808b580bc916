//! How many threads a run uses.

/// The address space that the C library and the allocator reserve for a thread, used or not, with room to work.
#[cfg(unix)]
const RESERVED: u64 = 256 << 20;

/// Keeps to one thread under `ulimit -v`, where the reserves of several would leave no memory for the work.
#[cfg(unix)]
pub fn fit_address_space() {
    use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};

    let limit = getrlimit(Resource::RLIMIT_AS).map_or(RLIM_INFINITY, |(soft, _)| soft);
    let cores = || std::thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
    if limit != RLIM_INFINITY && limit / RESERVED < cores().max(2) {
        let _ = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global();
    }
}

#[cfg(not(unix))]
pub fn fit_address_space() {}
