"""Small, seeded changes to a model. They know the model and its real data, and nothing of generated inputs."""
