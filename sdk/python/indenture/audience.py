"""Who may read a value, an event or a result, beside the auditors and the contract itself."""

from collections.abc import Collection
from enum import Enum

GROUP_MARK = "group:"


class Everybody(Enum):
    PUBLIC = "public"


PUBLIC = Everybody.PUBLIC

# A name is an account, a contract, an organisation for all its members, "organisation/role" for those with that role
# in it, or "group:name". The sender is in an audience only if it is named.
Audience = Collection[str] | Everybody


def encode_audience(audience: Audience) -> list[str] | str:
    """Raises for None, which a look-up may give by accident, and for a string, which would be a list of letters."""
    if audience is PUBLIC:
        return "public"
    if not isinstance(audience, (list, tuple, set, frozenset)) or not all(isinstance(name, str) for name in audience):
        raise TypeError("an audience is PUBLIC, or a list of names")
    return sorted(map(str.__str__, audience))
