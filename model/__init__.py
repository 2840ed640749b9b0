"""The stored model, its methods and the vote."""
