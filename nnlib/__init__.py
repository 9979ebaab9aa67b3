"""Hyperparameter studies of small neural networks."""
