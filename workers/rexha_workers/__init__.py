"""The Celery app and its tasks, which are thin calls into `rexha_backend.jobs`."""
