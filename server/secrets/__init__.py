"""Masking secrets in any text. A credential is known by its shape, its place or its name."""
