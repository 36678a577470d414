fn main() -> std::process::ExitCode {
    jobs::length::job().mapper_main()
}
