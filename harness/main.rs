#[allow(deprecated)]
fn main() -> std::process::ExitCode {
    respray::cli::main()
}
