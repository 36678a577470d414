fn main() -> std::process::ExitCode {
    jobs::tfidf::score_job().reducer_main()
}
