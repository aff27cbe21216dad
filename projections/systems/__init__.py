"""The state of each reasoning system: its tables, its appliers and its queries."""
