"""What a run leaves to its user: models, submissions, reports and MLflow runs, and getting them back."""
