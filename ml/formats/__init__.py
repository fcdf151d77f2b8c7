"""The files that are stored: features and results, and the archive that also holds a model."""
