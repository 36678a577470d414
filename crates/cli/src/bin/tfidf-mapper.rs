fn main() -> std::process::ExitCode {
    jobs::tfidf::job().mapper_main()
}
