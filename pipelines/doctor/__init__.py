"""Checks what a sync needs, and says what to do about each failure. It changes nothing and sends no alert."""
