"""Child processes: starting them, keeping them alive, their addresses and their logs."""
