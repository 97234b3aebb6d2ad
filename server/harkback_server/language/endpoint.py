"""A client for an OpenAI-compatible API."""

from typing import TYPE_CHECKING

from pydantic import SecretStr

if TYPE_CHECKING:
    from openai import OpenAI


def open_endpoint(url: str, key: SecretStr, timeout: float, retries: int) -> "OpenAI":
    from openai import OpenAI  # slow to import, and seldom needed

    # The client insists on a key, and would otherwise send the one in OPENAI_API_KEY to this URL.
    return OpenAI(
        base_url=url, api_key=key.get_secret_value() or "none", timeout=timeout, max_retries=retries
    )
