fn main() -> std::process::ExitCode {
    jobs::tfidf::score_job().mapper_main()
}
