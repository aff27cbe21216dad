"""The terms by which a learning can name a file."""

from projections.search.text import terms

_LONGEST_PATH = 200


def file_term(path: str) -> str:
    """The term of the learnings that were given this very path."""
    return f"file:{path.rstrip('/')[-_LONGEST_PATH:]}"


def definition_term(path: str) -> str:
    """The term of the learnings that name something which this file defines."""
    return f"defines:{path[-_LONGEST_PATH:]}"


def folder_terms(path: str) -> list[str]:
    """The terms of the learnings that were given a folder above this file."""
    parts = path.split("/")
    return [file_term("/".join(parts[:end]) or ".") for end in range(len(parts))]


def name_terms(name: str) -> list[str]:
    """The terms that any text has which mentions a file's name. A CJK name has several."""
    words = terms.words(name)
    return [word.term for word in (words[:1] if name.isascii() else words)]


def any_term(path: str) -> list[str]:
    """Every term by which a learning could be about this file."""
    name = path.rpartition("/")[2]
    return [file_term(path), definition_term(path), *folder_terms(path), *name_terms(name)]
