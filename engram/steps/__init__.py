"""What each hook does, as plain functions that know nothing of Prefect."""
