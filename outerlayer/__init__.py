"""What the web process, the worker and the command line share."""
