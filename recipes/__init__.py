"""One script for each shipped adapter. README.md has the commands, and the model cards."""
