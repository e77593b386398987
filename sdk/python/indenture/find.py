"""Reads of a collection, in the order of one of its indexes."""

from collections.abc import Iterator, Sequence

from .records import Item, Page
from .state import DEFAULT_PAGE_ITEMS, State
from .values import plain


class Finder(State):
    def find_page(self, collection: str, index: Sequence[str], *, equal: Sequence[object] = (), gt: object = None,
                  gte: object = None, lt: object = None, lte: object = None, descending: bool = False,
                  after: str | None = None, limit: int = DEFAULT_PAGE_ITEMS, contract: str | None = None) -> Page:
        """Reads one page of a query, with the call's own writes and deletes laid over it.

        index lists the fields of an index, as the ABI does. equal holds values for the first of them, where None
        matches the records that lack the field. gt, gte, lt and lte bound the next. Ties are ordered by key.
        """
        if isinstance(index, str) or isinstance(equal, str):
            raise TypeError("index and equal are lists, and a string would be one of letters")
        query = plain({"contract": contract or self.receiver, "collection": collection, "index": index, "equal": equal,
                       "gt": gt, "gte": gte, "lt": lt, "lte": lte, "descending": bool(descending),
                       "after": after or None, "limit": self._page_size(limit)})
        query["writes"] = self._writes if self._owns(contract) else None
        answer = self._read("find", {name: value for name, value in query.items() if value is not None})
        return Page([Item(item["key"], item["value"]) for item in answer["items"] or []], answer.get("next") or None)

    def find(self, collection: str, index: Sequence[str], *, equal: Sequence[object] = (), gt: object = None,
             gte: object = None, lt: object = None, lte: object = None, descending: bool = False,
             after: str | None = None, limit: int = DEFAULT_PAGE_ITEMS, contract: str | None = None) -> Iterator[Item]:
        """Yields every record of a query, each only once, even if the loop moves it further along the index."""
        seen: set[str] = set()
        while True:
            page = self.find_page(collection, index, equal=equal, gt=gt, gte=gte, lt=lt, lte=lte,
                                  descending=descending, after=after, limit=limit, contract=contract)
            writes = dict(self._writes)
            for item in page.items:
                if item.key in seen:
                    continue
                if self._owns(contract) and self._writes.get(item.key, ...) is not writes.get(item.key, ...):
                    break  # the loop has changed it, so it may no longer match: read the page again
                seen.add(item.key)
                yield item
            else:
                if (after := page.next) is None:
                    return
