"""The worker process: one module a job."""
