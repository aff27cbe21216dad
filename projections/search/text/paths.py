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
    parts = path.split("/")
    return [file_term("/".join(parts[:end]) or ".") for end in range(len(parts))]


def name_terms(name: str) -> list[str]:
    """A text that mentions the name has all of these. A CJK name has no term of its own."""
    words = terms.words(name)
    return [word.term for word in (words[:1] if name.isascii() else words)]


def any_term(path: str) -> list[str]:
    """A learning with none of these is not about the file."""
    name = path.rpartition("/")[2]
    return [file_term(path), definition_term(path), *folder_terms(path), *name_terms(name)]
