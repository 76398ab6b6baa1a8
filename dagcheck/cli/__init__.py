"""The command."""

from dagcheck.cli.command import main

__all__ = ["main"]
