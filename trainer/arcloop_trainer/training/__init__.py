"""From documents and a recipe to a model folder. Nothing here knows of projects."""
