"""Models applied: predictions, expansion, context and Spark ML."""
