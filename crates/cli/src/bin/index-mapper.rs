fn main() -> std::process::ExitCode {
    jobs::index::job().mapper_main()
}
