"""What `arcloop doctor` checks."""
