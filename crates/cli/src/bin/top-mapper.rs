fn main() -> std::process::ExitCode {
    jobs::top::job().mapper_main()
}
