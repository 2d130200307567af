"""The rows that the benchmarks measure and the weights are fitted on."""
