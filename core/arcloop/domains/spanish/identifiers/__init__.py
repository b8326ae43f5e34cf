"""Identifiers in Spanish notes, under the labels of MEDDOCAN."""
