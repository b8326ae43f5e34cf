"""The parts of importing and exporting a corpus."""
