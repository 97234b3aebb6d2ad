"""Python clients for Harkback, long-term memory for voice agents."""

from harkback.client import AsyncClient, Client
from harkback.errors import HarkbackError
from harkback.turns import Turn

__all__ = ["AsyncClient", "Client", "HarkbackError", "Turn"]
