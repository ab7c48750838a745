"""`python -m activmetal` is the command."""

from activmetal.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
