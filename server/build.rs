//! Links the program at a fixed address on Linux.
//!
//! Otherwise the loader rewrites 18,000 pointers at every start, which is a quarter of a hook's process.
//! The stack, the heap and the system's libraries still lie at random addresses.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is = |setting, value| std::env::var(setting).is_ok_and(|it| it == value);
    let is_static =
        std::env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|it| it.contains("crt-static"));
    if is("CARGO_CFG_TARGET_OS", "linux") && is("CARGO_CFG_TARGET_ENV", "gnu") && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
