fn main() -> std::process::ExitCode {
    jobs::wc::job().reducer_main()
}
