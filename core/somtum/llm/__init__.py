"""Every model call: backends, payers, prices and the daily budget."""
