//! The `arcus` program.

// A build is mostly small allocations on several threads, where the system's allocator took a third of the time.
#[cfg(unix)]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    arcus::run()
}
