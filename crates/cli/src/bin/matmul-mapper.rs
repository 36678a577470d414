fn main() -> std::process::ExitCode {
    jobs::matmul::job().mapper_main()
}
