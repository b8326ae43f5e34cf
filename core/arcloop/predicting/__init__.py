"""From texts to suggestions: predictors, then stages. Nothing here imports torch."""
