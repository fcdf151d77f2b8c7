"""`up`: the broker, the workers and the web server as one command."""
