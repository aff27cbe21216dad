"""Who is calling, and from which project and checkout."""
