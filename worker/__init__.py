"""The worker: claim a job, call the library, save."""
