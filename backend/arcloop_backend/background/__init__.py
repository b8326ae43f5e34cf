"""What the backend does between requests, a thread for each. `threads.py` starts them."""
