fn main() -> std::process::ExitCode {
    kn_usher::main()
}
