"""What users ask for: train, classify and evaluate."""
