"""The flows' stages, as Prefect tasks. Import as `engram.tasks`."""
