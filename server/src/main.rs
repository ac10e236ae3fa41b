fn main() -> std::process::ExitCode {
    turnback::cli::main()
}
