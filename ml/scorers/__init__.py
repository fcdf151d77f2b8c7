"""The scorers that users can pick, and the seam that they share."""
