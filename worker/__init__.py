"""Celery tasks: claim a job, call the library, save."""
