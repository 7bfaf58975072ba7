"""Decides what a flaw lets an attacker do, from an advisory's text, CWEs and CVSS vectors.

`text` cuts an advisory into sentences and `assertions` keeps what they assert. `rules` names the outcomes
that can be found there, in the words of `vocabulary`. `decide` weighs them against `scores`.
"""

from models.classification.conditions import preconditions
from models.classification.decide import classify
from models.classification.merge import combine
from models.classification.result import Classification, FlawClass, Qualifier

# Stored beside each computed class. Raise it when a change can give a record another answer.
RULES_VERSION: int = 3

__all__ = [
    "RULES_VERSION",
    "Classification",
    "FlawClass",
    "Qualifier",
    "classify",
    "combine",
    "preconditions",
]
