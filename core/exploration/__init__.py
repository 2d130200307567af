"""An exploration: its commands, the steps that they make, and the branches of those."""
