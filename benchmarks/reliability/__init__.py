"""Whether killed processes and damaged input lose data or cause a crash."""
