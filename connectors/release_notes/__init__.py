"""Reads what the clouds' node images hold from their release notes."""
