"""Search by meaning: embeddings as one more disposable projection. Needs the `semantic` extra."""

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
