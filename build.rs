//! `include_dir!` cannot tell cargo what it embeds.

fn main() {
    println!("cargo::rerun-if-changed=kernels");
    println!("cargo::rerun-if-changed=lessons");
}
