"""Agents' sessions: the queue of ended ones, and the one reader of transcripts."""
