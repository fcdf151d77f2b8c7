"""Reads that more than a line of ORM goes into."""
