"""The work that writes leave in the store's queue: running it, and telling how far it has come."""
