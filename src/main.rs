/// With glibc's allocator, each plan costs more as the fleet grows, since its many small objects land all over the heap.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    runtime_component_operator::main()
}
