"""A Verdict to a check run and a comment."""
