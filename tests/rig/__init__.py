"""What tests and benchmarks run Somtum with: throwaway machines, real programs, and a scripted model server."""
