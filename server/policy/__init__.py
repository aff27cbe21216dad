"""Who may change a learning, and where one may go. Who sees one is in `projections.learnings`."""
