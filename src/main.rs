fn main() -> std::process::ExitCode {
    cuda_lessons::cli::main()
}
