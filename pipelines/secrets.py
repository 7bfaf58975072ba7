"""What comes from the environment, and is never stored, logged or printed."""

import os
import re

from pydantic import SecretStr
from pydantic_settings import BaseSettings

from models.errors import InputError

_VARIABLE = re.compile(r"\$\{(\w+)\}")
# A shorter value, such as a port, is no secret, and turns up in other text by chance.
_SHORTEST_SECRET = 6


class Secrets(BaseSettings):
    nvd_api_key: SecretStr = SecretStr("")
    github_token: SecretStr = SecretStr("")


def values_in_use(text: str) -> list[str]:
    """The keys, and what each `${NAME}` in the text stands for. The longest come first, as one may hold another."""
    keys = [secret.get_secret_value() for secret in dict(Secrets()).values()]
    values = {each.strip() for each in (*keys, *(os.environ.get(name, "") for name in _VARIABLE.findall(text)))}
    return sorted((each for each in values if len(each) >= _SHORTEST_SECRET), key=len, reverse=True)


def expand(address: str, key: str) -> str:
    """Fills `${NAME}` from the environment. Do so as late as possible, and store no result."""

    def value_of(variable: re.Match[str]) -> str:
        if not (value := os.environ.get(variable[1], "").strip()):
            raise InputError(f"{key}: the environment variable {variable[1]} is not set")
        return value

    return _VARIABLE.sub(value_of, address)
