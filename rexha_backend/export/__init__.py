"""Exporting the active model version for TensorRT-LLM."""
