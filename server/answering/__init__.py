"""The processes that answer hooks: one run from input to output, and the helper's main."""
