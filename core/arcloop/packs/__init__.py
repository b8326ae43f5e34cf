"""What a domain pack may hold, and how the rest of the code finds one. The packs are in `arcloop.domains`."""
