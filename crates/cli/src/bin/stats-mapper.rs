fn main() -> std::process::ExitCode {
    jobs::stats::job().mapper_main()
}
