"""The method of the paper: the causal issue graph, how it grows, and the answer that it gives."""
