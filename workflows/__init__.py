"""What users ask for: train, classify, evaluate, tune, audit and update."""
