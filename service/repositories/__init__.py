"""Opening repositories, browsing their graphs, and the room that they take."""
