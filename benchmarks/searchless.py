"""The real server, with the ticket calls' searches taken out, to time what is left of them."""

from cli.main import main
from projections.search.queries import Searcher
from projections.search.results import Results

_learnings = Searcher.learnings


def _unless_for_near_duplicates(*args, rarest_only=False, **named):
    return Results() if rarest_only else _learnings(*args, **named)


if __name__ == "__main__":
    Searcher.learnings = _unless_for_near_duplicates
    Searcher.worth_pushing = lambda *_, **__: Results()
    main()
