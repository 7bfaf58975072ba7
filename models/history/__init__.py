"""How what was seen of pins and hosts becomes the history of each exposure."""
