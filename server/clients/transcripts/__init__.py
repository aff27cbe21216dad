"""What the user typed and the agent answered, read from the clients' own transcripts."""
