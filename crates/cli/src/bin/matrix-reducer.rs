fn main() -> std::process::ExitCode {
    jobs::matrix::job().reducer_main()
}
