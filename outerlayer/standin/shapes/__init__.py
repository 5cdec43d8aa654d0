"""The JSON that GitHub uses for each kind of object, in replies and in payloads."""
