fn main() -> std::process::ExitCode {
    jobs::grep::job().mapper_main()
}
