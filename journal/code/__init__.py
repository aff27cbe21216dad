"""What a body records of the user's code. It never holds the code itself."""
