fn main() -> std::process::ExitCode {
    turnback_engine::agent::register(turnback_agents::ALL);
    turnback::cli::main()
}
