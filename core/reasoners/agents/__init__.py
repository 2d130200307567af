"""The SearchAgent and the CausalAgent. They reach a model through any `Channel`."""
