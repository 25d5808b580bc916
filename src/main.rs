fn main() -> std::process::ExitCode {
    arcus::run()
}
