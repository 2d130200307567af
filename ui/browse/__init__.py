"""The parts of the Code graph page."""
