fn main() -> std::process::ExitCode {
    jobs::group::job().reducer_main()
}
