"""The three stages of a request, `context`, `generate` and `verify`, and `explainer`, which runs them."""
