"""The site: settings, routing, sign-in and the processes that serve it."""
