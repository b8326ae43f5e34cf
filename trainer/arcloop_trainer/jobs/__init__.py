"""What workers do, a file to a job. `steps.py` lists a run's jobs in order."""
