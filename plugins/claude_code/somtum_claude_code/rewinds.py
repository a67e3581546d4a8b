"""Find the turns that the user took back. Claude Code leaves them in the file, and branches off before them."""

from collections.abc import Iterator

from somtum import Turn, Undone
from somtum.kit.fields import mapping, string
from somtum_claude_code.lines import Line

_START = 0
_FIRST_PROMPT = {"promptIndex": 1, "turnIndex": 1}


class Rewinds:
    """A tree of exchanges, each a typed prompt and all up to the next. Those not on the way to the last are undone.

    Only a prompt can start a branch: the results of parallel tools also name an earlier line as their parent.
    """

    def __init__(self, last_line: str | None) -> None:
        """`last_line` is given when reading on from a bookmark."""
        self._resumed = last_line is not None
        self._last_line = last_line or ""
        self._exchange_of = {last_line: _START} if last_line else {}
        self._parents = [_START]
        self._keys: list[list[str]] = [[]]
        self._first_session: str | None = None
        """Whose lines the file starts with. None once a new root would prove nothing."""
        self._linked = self._lost = self._counted = self._answered = False

    @property
    def last_line(self) -> str:
        """Empty unless a prompt that follows it takes nothing back."""
        return self._last_line if self._exchange_of.get(self._last_line) == len(self._keys) - 1 else ""

    def take(self, line: Line, turns: list[Turn]) -> None:
        exchange, id = len(self._keys) - 1, string(line.uuid)
        if id in self._exchange_of:  # Written a second time.
            return
        if id and not line.is_sidechain:
            kinds = {turn.kind for turn in turns}
            if line.subtype == "compact_boundary" or line.is_compact_summary:
                self._first_session = None
            elif line.type != "assistant" and not any(turn.kind == "result" for turn in turns):
                exchange = self._followed(line, exchange)
                if line.type == "user" and kinds & {"prompt", "relayed", "call"}:
                    self._parents.append(exchange)
                    self._keys.append([])
                    exchange = len(self._keys) - 1
            self._counted |= bool(line.turn_position)
            self._answered |= self._counted and line.type == "assistant"
            if not self._exchange_of:
                self._first_session = string(line.session_id)
            self._linked |= string(line.parent_uuid) in self._exchange_of
            self._exchange_of[id], self._last_line = exchange, id
        self._keys[exchange] += (turn.key for turn in turns)

    def _followed(self, line: Line, latest: int) -> int:
        """The exchange that this line goes on from. In doubt, the latest."""
        # After a rewind to the start, a prompt may name the old branch as its parent. Only its number shows that.
        if mapping(line.turn_position).items() >= _FIRST_PROMPT.items():
            self._lost |= self._resumed
            if self._answered and self._first_session == string(line.session_id):
                return _START
        if (known := self._exchange_of.get(string(line.parent_uuid))) is not None:
            return known
        self._lost |= self._resumed
        restarts = line.parent_uuid is None and self._linked and self._first_session == string(line.session_id)
        return _START if restarts else latest

    def undone(self) -> Iterator[Undone]:
        kept = {_START, exchange := len(self._keys) - 1}
        while exchange != _START:
            kept.add(exchange := self._parents[exchange])
        keys = tuple(key for exchange, keys in enumerate(self._keys) if exchange not in kept for key in keys)
        if keys or self._lost:
            yield Undone(keys, before_bookmark=self._lost)
