"""One Prefect flow per hook. Import as `engram.flows`."""
