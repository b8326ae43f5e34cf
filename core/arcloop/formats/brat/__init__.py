"""BRAT standoff, read and written so that every untouched line comes back byte for byte."""
