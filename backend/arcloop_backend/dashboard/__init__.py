"""Pages for whoever runs a project. They use no script and nothing from outside."""
