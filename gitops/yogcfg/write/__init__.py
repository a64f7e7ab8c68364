"""The one write path, and the guards that sit on it."""
