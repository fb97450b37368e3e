"""The code that is shared with the client, which this distribution installs under a name of its own."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from minutebook_client.common import launching, retrying
else:
    from minutebook_common import launching, retrying

__all__ = ["launching", "retrying"]
