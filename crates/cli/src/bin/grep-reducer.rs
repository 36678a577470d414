fn main() -> std::process::ExitCode {
    jobs::grep::job().reducer_main()
}
