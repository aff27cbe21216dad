"""The offline audit."""
