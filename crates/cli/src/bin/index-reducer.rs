fn main() -> std::process::ExitCode {
    jobs::index::job().reducer_main()
}
