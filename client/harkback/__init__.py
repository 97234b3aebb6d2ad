"""Python clients for Harkback, long-term memory for voice agents."""

from harkback.calls.graph import to_networkx
from harkback.client import AsyncClient, Client
from harkback.errors import HarkbackError
from harkback.live.call import LiveCall
from harkback.live.outbox import Loss
from harkback.tools import Tools
from harkback.turns import Turn

__all__ = ["AsyncClient", "Client", "HarkbackError", "LiveCall", "Loss", "Tools", "Turn", "to_networkx"]
