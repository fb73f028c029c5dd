fn main() -> std::process::ExitCode {
    respray::suite::main("scenarios")
}
