"""Files that are laid out for people to read: web pages, PDF and Word."""
