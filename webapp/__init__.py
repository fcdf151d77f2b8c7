"""The site: settings, routing, sign-in and the processes that serve it."""

__version__ = "0.3.0"
