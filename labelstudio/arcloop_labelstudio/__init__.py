"""Label Studio: labelling configs, results and the API."""
