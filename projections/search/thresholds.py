"""How well a learning must match to be shown unasked.

    score / sqrt(max(M, 3.5 * I) * I)  >=  T * (0.8 + 0.05 * ln N)

M is weight times IDF, summed over the query's terms. Unknown ones count, since another project's
task has many. I is the IDF of a term that no learning holds. N is the number of the project's
learnings, or their words / 60 if that is less: the more text, the better the best match by chance.
T is one of the thresholds below, which were chosen on the data of benchmarks/lessons.py.
"""

PROMPT = 1.53
REFERENCE = 1.2
"""For a document or theory to be named beside the learnings that were searched for."""


def for_ticket(task: str) -> float:
    """In a task of up to three words each one matters, so one rare word may be enough."""
    return 0.6 if task.isascii() and len(task.split(maxsplit=3)) <= 3 else 1.2
