fn main() -> std::process::ExitCode {
    package_gateway_operator::run()
}
