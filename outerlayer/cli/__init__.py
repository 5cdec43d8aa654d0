"""The `outerlayer` command."""
