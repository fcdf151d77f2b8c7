"""What a source may be: a camera's address, or a folder under one of the watch roots. Nothing here knows the tables."""
