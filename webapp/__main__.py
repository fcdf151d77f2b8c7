"""`python -m webapp` is the `oddframe` command. The supervisor starts its children this way."""

from webapp.cli import main

main()
