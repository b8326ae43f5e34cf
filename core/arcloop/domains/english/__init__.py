"""Technical English."""
