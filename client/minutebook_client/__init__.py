"""A client for Minutebook, and for any other server of the Add/Search API.

The names here and in `minutebook_client.testing` are public. Other modules may be rearranged.
"""

from minutebook_client.clients import AsyncClient, Client
from minutebook_client.errors import ContractError, MinutebookError, StatusError, UnreachableError
from minutebook_client.messages import Image, Message
from minutebook_client.results import Erasure, Evidence, Page, Receipt, Session, StoredMessage

__all__ = [
    "AsyncClient",
    "Client",
    "ContractError",
    "Erasure",
    "Evidence",
    "Image",
    "Message",
    "MinutebookError",
    "Page",
    "Receipt",
    "Session",
    "StatusError",
    "StoredMessage",
    "UnreachableError",
]
