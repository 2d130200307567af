"""What really ran: recordings and coverage files, matched to vertices."""
