"""The reasoners, each behind the `Reasoner` protocol of `core.cig.iteration`."""
