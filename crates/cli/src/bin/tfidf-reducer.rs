fn main() -> std::process::ExitCode {
    jobs::tfidf::job().reducer_main()
}
