"""The record of every study, in Optuna's storage: revisions, their trials, and the stored format."""
