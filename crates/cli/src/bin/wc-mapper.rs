fn main() -> std::process::ExitCode {
    jobs::wc::job().mapper_main()
}
