"""Files with a JSON object for each document: Arcloop's own, doccano's and Prodigy's."""
