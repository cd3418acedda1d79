"""Best-first beam search, a token at a time.

The likeliest hypothesis goes on for as long as it stays the likeliest, so most text costs no more than greedy search.
A wrong word makes the next ones a surprise, and then its rivals get their turn.
"""

import collections
import heapq
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from edgestt.decoding.bias import BiasState, HotWordTrie
from edgestt.decoding.tokens.decoder import MOST_LIKELIEST, NextTokens, TokenDecoder, Tokens
from edgestt.decoding.tokens.draft import Draft
from edgestt.text.punctuation import capitalised

BEAM_WIDTH = 3
_SCORE_RANGE = 2.0  # A natural log. A token so far below the likeliest starts no hypothesis.
_TOKEN_REWARD = 0.3  # About a token's mean cost, so that texts of different lengths can be compared.
_REACH = 3  # A hypothesis so many tokens behind the longest is dropped.
_MANY_WORDS = 5  # The decoder is apt to stop at a full stop, with sentences still to come.
_LONG_PERIOD = 8  # So many tokens are not said twice running.
_REPEATED_TOKENS = 12  # Nor are shorter runs repeated for so long.


@dataclass(frozen=True)
class Hypothesis:
    """`log_probs` are the tokens' own, without the bias."""

    tokens: Tokens = ()
    log_probs: tuple[float, ...] = ()
    total: float = 0.0
    bias: BiasState = field(default_factory=BiasState)
    draft_place: int = 0
    has_ended: bool = False

    @property
    def score(self) -> float:
        return self.total + self.bias.bonus + _TOKEN_REWARD * (len(self.tokens) + self.has_ended)


@dataclass(frozen=True)
class Coverage:
    """How far the speech reaches. `leaves_out(text, n)` says whether the text ends before its last n words or so.

    If the speech is cut, the search may stop where the draft does, once its text `passes_cut`.
    """

    leaves_out: Callable[[str, int], bool] = lambda text, word_count: False
    passes_cut: Callable[[str], bool] | None = None
    may_be_empty: bool = True


class TokenBeamSearch:
    def __init__(
        self,
        state: TokenDecoder,
        hot_words: HotWordTrie,
        draft_text: str = "",
        coverage: Coverage | None = None,
        width: int = BEAM_WIDTH,
    ) -> None:
        self._state = state
        self._tokenizer = state.tokenizer
        self._hot_words = hot_words
        self._draft = Draft(draft_text, state.tokenizer)
        self._coverage = coverage or Coverage()
        self._width = width
        self._expanded: dict[int, list[Hypothesis]] = collections.defaultdict(list)  # By their lengths.
        self._longest = -1
        self._longest_settled = -1  # Of those that are not within a hot word.

    def best(self, most_tokens: int) -> Hypothesis:
        """A text that loops is cut where the loop begins."""
        order = itertools.count()
        waiting = [(0.0, next(order), Hypothesis())]
        while True:
            hypothesis = heapq.heappop(waiting)[-1]
            if self._is_pruned(hypothesis):
                continue
            if self._state.may_loop and (length := loop_start(hypothesis.tokens)) is not None:
                return replace(hypothesis, tokens=hypothesis.tokens[:length], log_probs=hypothesis.log_probs[:length])
            if self._is_whole(hypothesis) or len(hypothesis.tokens) >= min(most_tokens, self._state.most_tokens):
                return hypothesis
            for longer in self._expand(hypothesis):
                heapq.heappush(waiting, (-longer.score, next(order), longer))

    def _is_whole(self, hypothesis: Hypothesis) -> bool:
        passes_cut = self._coverage.passes_cut
        if hypothesis.has_ended or not passes_cut or not self._draft.is_used_up(hypothesis.draft_place):
            return hypothesis.has_ended
        text = self._tokenizer.decode(hypothesis.tokens)
        return passes_cut(text) and not self._coverage.leaves_out(text, _MANY_WORDS - 1)

    def _is_pruned(self, hypothesis: Hypothesis) -> bool:
        length = len(hypothesis.tokens)
        if length + hypothesis.has_ended > self._longest:
            return False
        if length < self._longest_settled - _REACH:
            return True
        alike = [each for each in self._expanded[length] if bool(each.bias.advance) == bool(hypothesis.bias.advance)]
        return not hypothesis.has_ended and (len(alike) >= self._width or self._has_rejoined_a_better(hypothesis))

    def _has_rejoined_a_better(self, hypothesis: Hypothesis) -> bool:
        """Two texts that end alike mostly go on alike."""
        tokens = hypothesis.tokens
        return any(
            other.tokens[-1:] == tokens[-1:] and other.score >= hypothesis.score and other.tokens != tokens[:length]
            for length in range(len(tokens) - 1, len(tokens) + 2)
            for other in self._expanded[length]
        )

    def _expand(self, hypothesis: Hypothesis) -> Iterator[Hypothesis]:
        length = len(hypothesis.tokens)
        self._expanded[length].append(hypothesis)
        self._longest = max(self._longest, length)
        if not hypothesis.bias.advance:
            self._longest_settled = max(self._longest_settled, length)
        guesses = self._draft.guesses(hypothesis.draft_place, hypothesis.tokens)
        following = self._state.next_after(hypothesis.tokens, guesses)
        for token in self._worth_trying(hypothesis, following):
            written = token if hypothesis.tokens or self._state.opening else self._with_capital(token, following)
            yield self._extended(hypothesis, written, following.log_prob(token))

    def _with_capital(self, token: int, following: NextTokens) -> int:
        """A text that begins in lower case is apt to go on without punctuation."""
        capital = self._tokenizer.numbers.get(capitalised(self._piece(token).decode(errors="replace")).encode())
        return capital if capital is not None and capital in following.tokens else token

    def _worth_trying(self, hypothesis: Hypothesis, following: NextTokens) -> list[int]:
        tokens = following.likeliest(MOST_LIKELIEST if self._hot_words else self._width + 1)
        if tokens[0] == self._tokenizer.end and len(tokens) > 1 and self._may_not_end(hypothesis):
            del tokens[0]
        likeliest = tokens[0]
        scores = {token: following.log_prob(token) for token in tokens}
        bonuses = dict.fromkeys(tokens, 0.0)
        if self._hot_words:
            bonuses = {token: self._hot_words.after(hypothesis.bias, self._piece(token)).bonus for token in tokens}
        floor = scores[likeliest] + bonuses[likeliest] - (_SCORE_RANGE if self._width > 1 else 0)
        rivals = [
            token
            for token in tokens[1:]
            if scores[token] + bonuses[token] > floor
            and (
                self._are_other_words(token, likeliest)
                or (hypothesis.bias.begun and bonuses[token] > bonuses[likeliest])
            )
        ]
        return [likeliest, *rivals]

    def _may_not_end(self, hypothesis: Hypothesis) -> bool:
        if not hypothesis.tokens and not self._coverage.may_be_empty:
            return True
        has_words_left = self._draft.words_left(hypothesis.draft_place) >= _MANY_WORDS
        return has_words_left and self._coverage.leaves_out(self._tokenizer.decode(hypothesis.tokens), _MANY_WORDS)

    def _are_other_words(self, token: int, other: int) -> bool:
        """Capitals and marks are not worth a search. Nor are figures: a shorter one is always likelier."""
        own, theirs = (self._piece(each).decode(errors="ignore").lower() for each in (token, other))
        return own != theirs and any(map(str.isalpha, own)) and any(map(str.isalpha, theirs))

    def _extended(self, hypothesis: Hypothesis, token: int, log_prob: float) -> Hypothesis:
        bias = self._hot_words.after(hypothesis.bias, self._piece(token)) if self._hot_words else hypothesis.bias
        total = hypothesis.total + log_prob
        if token == self._tokenizer.end:
            return replace(hypothesis, total=total, bias=bias, has_ended=True)
        place = self._draft.place_after(hypothesis.draft_place, token)
        return Hypothesis((*hypothesis.tokens, token), (*hypothesis.log_probs, log_prob), total, bias, place)

    def _piece(self, token: int) -> bytes:
        return b"" if token == self._tokenizer.end else self._tokenizer.pieces[token]


def loop_start(written: Tokens) -> int | None:
    """If the text ends by saying one thing over and over: its length with that said once."""
    for period in range(1, len(written) // 2 + 1):
        if written[-1] != written[-1 - period]:
            continue
        repeats = 1 if period >= _LONG_PERIOD else math.ceil(_REPEATED_TOKENS / period)
        length = len(written) - repeats * period
        if length >= period and written[length:] == written[length - period : -period]:
            return length
    return None
