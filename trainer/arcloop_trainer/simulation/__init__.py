"""Learning curves for `arcloop simulate`: replaying a corpus, reading the curves, and drawing them."""
