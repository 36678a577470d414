fn main() -> std::process::ExitCode {
    jobs::stats::avg_job().reducer_main()
}
