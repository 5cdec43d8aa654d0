"""Bytes to a Policy, with every error's file, line and fix."""
