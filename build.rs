//! Rebuilds the crate when a file that it embeds changes.

fn main() {
    println!("cargo::rerun-if-changed=harness/lab/bootstrap/keys");
    println!("cargo::rerun-if-changed=images");
    println!("cargo::rerun-if-changed=respray_lab");
    println!("cargo::rerun-if-changed=scenarios");
}
