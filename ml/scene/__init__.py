"""What a camera has learned about its scene."""
