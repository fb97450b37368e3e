"""What a search makes on its way: a ranking, what is withheld from it, and at last what was found."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, NamedTuple

import numpy as np

from minutebook_indexing.data.arrays import Mask, Numbers, Scores
from minutebook_indexing.data.messages import Evidence
from minutebook_indexing.data.passages import Passage


@dataclass
class Ranking:
    """Every passage's score for one search."""

    scores: Scores
    """Minus infinity for a passage that is withheld, which `best` and `best_distinct` never pick."""
    shares: dict[str, Scores]
    """What each unit gave, weighted. They add up to the scores."""
    together: dict[int, tuple[int, ...]] = field(default_factory=dict)
    """For a passage, all those that a filter wants shown with it, itself included."""

    @property
    def withheld(self) -> Mask:
        """Which passages must not be shown, counted or quoted."""
        return np.equal(self.scores, -np.inf)

    def only(self, kept: Mask) -> "Ranking":
        """The same, with all other passages withheld."""
        return replace(self, scores=np.where(kept, self.scores, np.float32(-np.inf)))


@dataclass(frozen=True)
class Withheld:
    """A filter's word that some passages must not be shown. Notes that rest on their messages go with them."""

    passages: Sequence[int] | Numbers
    """Their numbers."""
    reason: str
    """Why, for `explain` and the inspector. The reader never sees it."""
    text: str = ""
    """If given, only this very text is taken out of each. A passage that lacks it is withheld whole."""
    instead: Sequence[int] | Numbers = ()
    """Passages to show in their place. Each ranks at least as high as the best of those withheld."""
    start: int | None = None
    """Where `text` starts, if only that one occurrence is meant."""


@dataclass(frozen=True)
class Together:
    """A filter's word that some passages mislead when one is read alone. They share an item, oldest first."""

    MOST: ClassVar[int] = 6
    """An item that holds such passages takes in no neighbours beyond this many, since each would blur its order."""

    passages: Sequence[int] | Numbers
    """Their numbers."""
    reason: str = ""
    """Why, for `explain` and the inspector. The reader never sees it."""


class Lead(NamedTuple):
    """A follower's step from one passage to another."""

    source: int
    """The number of the passage that it starts from."""
    passage: int
    """The number of the passage that it reaches."""
    score: float
    """What that one rises to."""
    by: str
    """What links them, such as a name. `explain` shows it as a further query."""


class Asked(NamedTuple):
    """A further query, and the rewriter that asked it."""

    rewriter: str
    query: str


class Omission(NamedTuple):
    """A passage that a filter withheld, whole or in part."""

    filter: str
    reason: str
    passage: Passage
    score: float
    """What it would have scored."""
    text: str
    """The part that was withheld; empty if it was all."""


@dataclass
class Found:
    """The outcome of a search."""

    evidence: list[Evidence] = field(default_factory=list)
    """Best first."""
    asked: list[Asked] = field(default_factory=list)
    """What the rewriters asked, in order: each has a `rewriter` and a `query`."""
    withheld: list[Omission] = field(default_factory=list)
    """The best 100 of what was withheld: each has a `filter`, `reason`, `passage` and `score`."""
