"""Triton: its process, its client, and the models that run inside it."""

SCRATCH_PREFIX = "rexha-triton-"  # of a server's temporary folder and its shared memory
