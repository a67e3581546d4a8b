"""Search past sessions, and hand work from one to the next."""
