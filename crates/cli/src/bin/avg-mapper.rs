fn main() -> std::process::ExitCode {
    jobs::stats::avg_job().mapper_main()
}
