//! Leaves the C library as the only one that Linux loads for this program. Each other costs a hook 0.1 ms.

#![expect(unsafe_code, reason = "it tells the linker where symbols are")]

// The unwinder, which would otherwise come from `libgcc_s`.
#[link(name = "gcc_eh", kind = "static", modifiers = "+whole-archive,-bundle")]
unsafe extern "C" {}

/// All that an optimised build needs of the system's `libm`, for SQLite's search.
#[unsafe(no_mangle)]
extern "C" fn log(number: f64) -> f64 {
    libm::log(number)
}
