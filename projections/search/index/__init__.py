"""The index: committed parts, an in-memory tail, and the extracts that hooks read."""
