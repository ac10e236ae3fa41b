#[cfg(all(target_os = "linux", target_env = "gnu", not(target_feature = "crt-static")))]
mod fewer_libraries;

fn main() -> std::process::ExitCode {
    turnback_engine::agent::register(turnback_agents::ALL);
    turnback::cli::main()
}
