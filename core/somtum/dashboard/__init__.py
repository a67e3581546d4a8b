"""A local page for memories and tokens. It renders the reports that the command line does."""
