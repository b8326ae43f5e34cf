"""Getting one passage's mentions from a language model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from arcloop.document import Document, Mention
from arcloop.llm.chat import Chat, NoAnswer, Rejected, Reply
from arcloop.llm.prompt import Prompt, passages, shifted
from arcloop.llm.quotes import aligned, read_quotes

_LEAST_HALVED = 400  # characters. A reply about fewer is cut off because it repeats itself


class Answer(NamedTuple):
    """`n_dropped` of its `n_quotes` were not in the text, or had no known label."""

    document: Document
    n_quotes: int
    n_dropped: int
    n_cut: int  # replies that were cut off


@dataclass(frozen=True)
class Extractor:
    """A language model with its prompt. `before` is called ahead of each request."""

    chat: Chat
    prompt: Prompt
    before: Callable[[], None] = lambda: None

    def answer(self, text: str, examples: Sequence[Document]) -> Answer:
        """If the reply is cut off, each half of the text is asked about instead, and whatever comes whole counts."""
        replies = [(0, text, self._reply(text, examples))]
        if replies[0][2].is_cut and len(text) >= _LEAST_HALVED:
            halves = passages(text, 2 * len(text) // 3)
            replies = [(start, text[start:end], self._reply(text[start:end], examples[-1:])) for start, end in halves]
        mentions, n_quotes, n_dropped = list[Mention](), 0, 0
        for start, part, reply in replies:
            if (quotes := read_quotes(reply.content)) is None:
                raise NoAnswer(
                    "The reply was cut off." if reply.is_cut else "The reply was not the JSON that was asked for."
                )
            found, n_lost = aligned(part, quotes, self.prompt.hints)
            mentions += shifted(found, start, text).mentions
            n_quotes, n_dropped = n_quotes + len(quotes), n_dropped + n_lost
        n_cut = sum(reply.is_cut for _, _, reply in replies) + (len(replies) > 1)
        return Answer(Document(text=text).annotated(mentions), n_quotes, n_dropped, n_cut)

    def _reply(self, text: str, examples: Sequence[Document]) -> Reply:
        try:
            return self.chat.ask(self.prompt.messages(text, examples), self.prompt.schema, self.before)
        except Rejected:
            if not examples:
                raise
            return self._reply(text, ())
