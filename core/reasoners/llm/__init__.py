"""The `llm` channel: any model that litellm can reach."""
