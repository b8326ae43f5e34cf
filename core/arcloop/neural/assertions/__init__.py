"""The network that decides whether a mention is negated, speculated or about a relative."""
