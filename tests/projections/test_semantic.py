import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from projections.search.semantic import DEFAULT_MODEL
from tests.support.calls import WORKSPACE
from tests.support.needs import unavailable

LESSONS = ["PostgreSQL connection reset", "Pin the compiler version", "Bake the bread longer"]
# Beside the environment, so that it is downloaded once and into nobody's home.
HUB = Path(sys.prefix) / "huggingface"
FETCH = (
    "import sys; from huggingface_hub import hf_hub_download as get;"
    "get(sys.argv[1], 'onnx/model_quantized.onnx'); print(get(sys.argv[1], 'tokenizer.json'))"
)


@pytest.fixture(scope="module")
def model_folder():
    command = [sys.executable, "-c", FETCH, DEFAULT_MODEL]
    done = subprocess.run(
        command, env=os.environ | {"HF_HOME": str(HUB)}, capture_output=True, text=True
    )
    if done.returncode:
        unavailable(f"{DEFAULT_MODEL} cannot be downloaded: {done.stderr[-200:]}")
    return str(Path(done.stdout.strip()).parent)


def search(agent, query):
    return agent.call("search_learnings", workspace_path=WORKSPACE, query=query)


def settled(agent, query):
    """What the query finds once every item has its vector."""
    deadline = time.monotonic() + 120
    while "words only" in (answer := search(agent, query)).text:
        assert time.monotonic() < deadline, answer.text
        time.sleep(0.1)
    return [each["learning"] for each in answer.value]


def test_meaning_finds_what_shares_no_word(agent, new_server, model_folder, monkeypatch):
    monkeypatch.setenv("HF_HOME", str(HUB))
    tickets = [agent.learn(text) for text in LESSONS]
    assert agent.found("DB keeps dropping") == []
    server = new_server("--semantic")
    assert settled(server, "DB keeps dropping") == [LESSONS[0]]
    assert settled(server, "compiler")[0] == LESSONS[1]
    agent.revert(tickets[0])
    assert settled(server, "DB keeps dropping") == []


def test_garbled_or_outdated_vectors_are_computed_again(new_agent, store, model_folder):
    agent = new_agent(semantic_model=model_folder)
    agent.learn(LESSONS[0])
    assert settled(agent, "DB keeps dropping") == [LESSONS[0]]
    [vectors] = store.glob("cache/*/vectors-*")
    sound = vectors.read_bytes()
    vectors.write_bytes(sound[:500] + b"garbled" + sound[507:])
    assert settled(new_agent(semantic_model=model_folder), "DB keeps dropping") == [LESSONS[0]]
    assert vectors.read_bytes() == sound
    vectors.unlink()
    assert settled(agent, "DB keeps dropping") == [LESSONS[0]]
    (store / "log" / "000000000001.jsonl").write_bytes(b"")
    agent.learn(LESSONS[2])
    assert settled(agent, "DB keeps dropping") == []
    assert settled(agent, "sourdough loaf") == [LESSONS[2]]


def test_a_mistyped_word_means_what_it_was_corrected_to(new_agent, model_folder):
    agent = new_agent(semantic_model=model_folder)
    for text in [*LESSONS, "Let the dough rise overnight"]:
        agent.learn(text)
    assert settled(agent, "bjread") == [LESSONS[2], "Let the dough rise overnight"]


def test_each_item_meets_its_own_vector_across_blocks(new_agent, model_folder, monkeypatch):
    monkeypatch.setattr("projections.search.semantic.vectors._ROWS_AT_ONCE", 3)
    agent = new_agent(semantic_model=model_folder)
    for text in LESSONS:
        agent.learn(text)
    queries = ["DB keeps dropping", "lock which gcc we use", "sourdough loaf"]
    assert [settled(agent, query)[0] for query in queries] == LESSONS


def test_with_a_missing_model_search_falls_back_to_words_and_says_so(new_agent, tmp_path):
    agent = new_agent(semantic_model=str(tmp_path / "absent"))
    agent.learn(LESSONS[0])
    answer = search(agent, "connection")
    assert [each["learning"] for each in answer.value] == [LESSONS[0]]
    assert "words only: there is no folder" in answer.blocks[1]


def test_without_the_option_none_of_its_libraries_is_loaded(store):
    script = (
        "import sys; from tests.support.agent import Agent;"
        "agent = Agent(sys.argv[1]); agent.learn('A lesson'); assert agent.found('lesson');"
        "print(*{'onnxruntime', 'tokenizers', 'huggingface_hub'} & set(sys.modules))"
    )
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", script, store], cwd=root).strip() == b""
