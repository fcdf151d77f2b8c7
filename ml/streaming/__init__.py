"""The stages joined into one stream, from frames to scores and incidents."""
