"""The live editor: the HTML report, served on this machine alone, with a new check after each edit."""
