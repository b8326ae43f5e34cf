"""How annotations look in a browser. The editor's script and the HTML export share all of it."""
