//! Links the command at a fixed address, as GCC's own programs are.
//!
//! A position-independent program has every pointer in its tables patched at each start, including the tables of the
//! commands that do not run. That is a large share of a small compile or check.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name: &str| env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    if setting("OS") == "linux" && setting("ENV") == "gnu" && !setting("FEATURE").contains("crt-static") {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
