fn main() -> std::process::ExitCode {
    jobs::join::job().mapper_main()
}
