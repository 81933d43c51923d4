"""The care of a workspace: backup, restore, and finding and repairing damage."""
