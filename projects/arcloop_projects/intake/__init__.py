"""The way of tasks and annotations from Label Studio into the store."""
