fn main() -> std::process::ExitCode {
    tabreduce_cli::program().main()
}
