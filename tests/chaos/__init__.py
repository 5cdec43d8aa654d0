"""Real processes under faults, judged by an oracle that shares no code with the product. Run `make chaos`."""
