use std::process::ExitCode;

mod allocator;

fn main() -> ExitCode {
    allocator::keep_small();
    package_gateway::cli::run()
}
