fn main() -> std::process::ExitCode {
    runtime_component_operator::main()
}
