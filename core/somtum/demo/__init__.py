"""Example sessions, and a throwaway home to run them in."""
