"""A Policy and the Facts to a Verdict."""
