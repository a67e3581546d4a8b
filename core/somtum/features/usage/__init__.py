"""The agents' own token use: the scan, prices, the history, and one session's report."""
