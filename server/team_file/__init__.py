"""The team's rules in a repository's instruction files, for agents that have no journal."""
