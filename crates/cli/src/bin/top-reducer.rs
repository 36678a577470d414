fn main() -> std::process::ExitCode {
    jobs::top::job().reducer_main()
}
