"""What every layer uses: array types, wording, quoting and checks of single values."""
