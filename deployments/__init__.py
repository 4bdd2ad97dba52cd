"""The catalogue of deployments, their runner and the embedded Prefect server."""
