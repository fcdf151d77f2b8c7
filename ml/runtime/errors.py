"""Faults whose message is one sentence, fit to show to a user."""


class InputError(Exception):
    """What the user gave cannot be used. Trying again with the same input will not help."""


class VideoError(InputError):
    """A file is no video, is damaged beyond reading, or is past a limit."""


class ModelError(InputError):
    """A model cannot be trained from this footage, or a stored one cannot be opened."""
