fn main() -> std::process::ExitCode {
    jobs::matrix::job().mapper_main()
}
