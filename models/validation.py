"""Words for what Pydantic found wrong."""

from pydantic import ValidationError

_MOST_PROBLEMS = 50_000
_PLAIN_WORDS = {
    "extra_forbidden": "unknown key",
    "missing": "is required",
    "tuple_type": "should be a list, in [brackets]",
    "model_type": "should be a table",
    "dict_type": "should be a table",
}


def first_problem(error: ValidationError) -> str:
    """Names the key and the cause. Never the value, which may be a secret."""
    if error.error_count() > _MOST_PROBLEMS:  # listing them costs a kilobyte each
        return f"more than the limit of {_MOST_PROBLEMS:,} wrong values"
    # Of a union's alternatives, the one that got furthest is the one that was meant.
    first = error.errors()[0]["loc"]
    problem = max((e for e in error.errors() if e["loc"][:2] == first[:2]), key=lambda e: len(e["loc"]))
    parts = [part for part in problem["loc"] if "[" not in str(part) and not str(part).startswith("constrained-")]
    key = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in parts).lstrip(".")
    cause = _PLAIN_WORDS.get(problem["type"], problem["msg"].removeprefix("Value error, "))
    return f"{key}: {cause}" if key else cause
