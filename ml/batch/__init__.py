"""The pipeline on many files at once, a process to each core."""
