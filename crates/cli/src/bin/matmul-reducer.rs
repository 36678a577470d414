fn main() -> std::process::ExitCode {
    jobs::matmul::job().reducer_main()
}
