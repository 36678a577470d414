//! A stage may be started thousands of times on tiny inputs. Linked at a fixed address, it has no
//! tables to relocate first, and with the unwinder built in, one library fewer to load.

fn main() {
    let target = |name: &str| std::env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    if target("OS") == "linux"
        && target("ENV") == "gnu"
        && !target("FEATURE").contains("crt-static")
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        println!(
            "cargo::rustc-link-arg-bins=-Wl,--whole-archive,-l:libgcc_eh.a,--no-whole-archive"
        );
    }
    println!("cargo::rerun-if-changed=build.rs");
}
