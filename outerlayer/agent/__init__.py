"""What runs on the agent's machine: reading transcripts, removing secrets, and Claude Code's settings."""
