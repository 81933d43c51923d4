"""`rexha serve`: puts the API, the console, Triton and a worker together."""
