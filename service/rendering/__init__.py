"""Templates and highlighting, which the app and the exports share."""
