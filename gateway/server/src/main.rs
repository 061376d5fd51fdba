use std::process::ExitCode;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    // The allocator would spread short-lived download buffers over many 2 MiB pages, which adds
    // half to the resident memory of a busy gateway.
    #[cfg(target_os = "linux")]
    rustix::thread::disable_transparent_huge_pages(true).ok();
    package_gateway::cli::run()
}
