import json

from hypothesis import given, settings
from hypothesis import strategies as st

from server.clients.setup import jsonc
from server.clients.setup.config import Config

KEYS = st.sampled_from(["a", "b", "//", "/*", "}", 'é"', ","])
VALUES = st.recursive(
    st.none() | st.integers(-9, 9) | KEYS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
GAPS = st.sampled_from(["", " ", "\n", "\n\t", "\r\n  ", "/* },§ */", ' // "§,\n'])


@st.composite
def laid_out(draw):
    """An object, and its text with comments, odd gaps and trailing commas."""

    def text(value):
        if not isinstance(value, dict | list):
            return json.dumps(value)
        named = isinstance(value, dict)
        members = [
            f"{json.dumps(each)}{draw(GAPS)}:{draw(GAPS)}{text(value[each])}"
            if named
            else text(each)
            for each in value
        ]
        inside = ",".join(draw(GAPS) + each + draw(GAPS) for each in members)
        inside += ("," if members and draw(st.booleans()) else "") + draw(GAPS)
        return f"{{{inside}}}" if named else f"[{inside}]"

    value = draw(st.dictionaries(KEYS, VALUES, max_size=3))
    return value, draw(GAPS) + text(value) + draw(GAPS)


@settings(max_examples=120)
@given(document=laid_out(), new=VALUES)
def test_any_layout_is_edited_with_its_meaning_and_comments_kept(tmp_path_factory, document, new):
    value, text = document
    path = tmp_path_factory.mktemp("jsonc") / "config.json"
    path.write_bytes(text.encode())
    config = Config(path)
    assert config.get() == value

    config.append(("hooks", "Stop"), new)
    config.save()
    edited = path.read_bytes().decode()
    assert jsonc.load(edited) == value | {"hooks": {"Stop": [new]}}
    assert edited.count("§") == text.count("§")

    for key in [*value, "hooks"]:
        config.remove((key,))
    assert config.get() == {}
