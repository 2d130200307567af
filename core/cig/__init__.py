"""The causal issue graph, and the steps by which it grows."""
