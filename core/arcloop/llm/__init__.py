"""Asking a language model for mentions, through an OpenAI-compatible address. It knows no project."""
