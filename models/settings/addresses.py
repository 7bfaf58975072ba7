"""The address of a service or a receiver."""

from typing import Annotated

from pydantic import AfterValidator


def _web_address(text: str) -> str:
    if not text.startswith(("http://", "https://", "${")):
        raise ValueError("must start with http:// or https://")
    return text


Address = Annotated[str, AfterValidator(_web_address)]
