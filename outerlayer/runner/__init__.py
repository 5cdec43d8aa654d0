"""The runner: a client of the API that builds items unattended, and runs their host checks."""
