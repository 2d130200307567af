"""Templates, highlighting and graph layout, which the app and the exports share."""
