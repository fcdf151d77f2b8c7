"""`python -m webapp` is the `oddframe` command. The supervisor starts its children this way."""

from webapp.cli import main

if __name__ == "__main__":
    main()
