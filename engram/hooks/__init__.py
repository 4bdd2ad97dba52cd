"""What each deployment does, as plain functions that know nothing of Prefect."""
