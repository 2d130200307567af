"""The `trace` command: it launches a program with the recorder, and combines what that saved."""
