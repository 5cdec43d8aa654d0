"""Examines a deployment, and names the fix for each fault."""
