fn main() -> std::process::ExitCode {
    jobs::join::job().reducer_main()
}
