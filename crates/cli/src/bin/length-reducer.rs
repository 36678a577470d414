fn main() -> std::process::ExitCode {
    jobs::length::job().reducer_main()
}
