"""Corrected phrases that take effect before any model has learnt them."""
