"""The method: the code graph, the causal issue graph and the reasoners."""
