"""The record of projects, corrections, runs and model versions."""
