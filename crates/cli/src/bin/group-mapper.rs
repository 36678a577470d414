fn main() -> std::process::ExitCode {
    jobs::group::job().mapper_main()
}
