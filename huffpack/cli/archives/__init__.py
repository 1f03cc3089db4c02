"""The commands that compress, restore, test and list."""
