"""JSON with a record for each document: Arcloop's own, and that of doccano, Prodigy, spaCy and MedCATtrainer."""
