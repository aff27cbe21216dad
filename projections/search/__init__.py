"""One full-text index for every kind of item. docs/reference/search.md says what users get.

`text/` turns text into terms, `index/` stores their postings, and the files here query it.

whoosh-reloaded stores the index. Its own scoring goes through Python one posting at a time, so we
keep postings as arrays and score them with numpy. That relies on its internals, so it is pinned.

- Items are numbered in log order, and committed in *parts*: Whoosh indexes that never change. A
  short-lived child process commits them. They start small, so a kill loses little, and are merged.
- Newer items are in a *tail* in memory, scored with the same statistics. So the ranking does not
  depend on how much is committed, and a server whose index is missing still answers correctly.
- Hooks do not open the index. Each project has an *extract*, one file with the postings of its
  learnings, which plain Python scores by the same formula. So a hook loads no numpy.
- Nothing is deleted from the index. What is reverted, superseded or out of scope is masked.
- Whoosh unpickles its files. So each part is signed with a key kept outside the store, and a part
  whose signature fails is rebuilt without being opened.

Words used throughout:

- `n` is an item's number, and `ns` a list of them. A learning's `number` is the `n` of the first
  learning with the same text, so it is equal for learnings that repeat each other.
- A *term* is what is indexed for a word: its stem, or an identifier as written.
- A term's *postings* are the items that hold it, with its count in each.
- A *corpus* is the items that one search is over.
- A term's *worth* is its weight in the query times its rarity in the corpus.
"""
