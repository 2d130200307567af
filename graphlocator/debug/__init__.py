"""Everything that starts the person's command. Only the command line may import it."""
