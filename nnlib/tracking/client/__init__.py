"""What runs in the side process, with MLflow's client. Start at `session`."""
