fn main() -> std::process::ExitCode {
    jobs::stats::job().reducer_main()
}
