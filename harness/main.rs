#[allow(deprecated)]
fn main() -> std::process::ExitCode {
    // SAFETY: No other thread runs yet.
    unsafe { respray::cli::main_alone() }
}
