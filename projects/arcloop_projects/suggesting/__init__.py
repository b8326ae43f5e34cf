"""All that stands between a task's text and what its annotator is shown."""
