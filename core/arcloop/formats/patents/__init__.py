"""Patents as the offices and Google deliver them, and the procedures in them."""
