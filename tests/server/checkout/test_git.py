import os
import subprocess

import pytest

from server.checkout import git as git_module
from server.checkout.git import Git
from tests.support.inline import contents
from tests.support.repository import Repository

posix = pytest.mark.skipif(os.name == "nt", reason="Needs a shell script or a FIFO")


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path / "shop", {"a.txt": "one\n", "b.txt": "two\n"})


@pytest.fixture
def telltale(tmp_path):
    """A program that leaves a file behind if it is run."""
    script = tmp_path / "telltale"
    script.write_text(f"#!/bin/sh\ntouch '{tmp_path}/ran'\nexit 1\n")
    script.chmod(0o755)
    return script


def look(folder):
    git = Git(folder, 30)
    return [
        git.text("status", "--porcelain"),
        git.text("diff-index", "-p", names=["HEAD"]),
        git.text("diff-files", "-p"),
        git.text("log", "-p"),
        git.text("blame", paths=["a.txt"]),
        git.text("grep", "-e", "two"),
        git.text("ls-files", "--modified"),
    ]


def test_looking_changes_nothing_though_the_index_is_out_of_date(repo):
    repo.write({"a.txt": "uno\n"})
    os.utime(repo.folder / "b.txt", (1, 1))
    before = contents(repo.folder)
    assert look(repo.folder)[0] == " M a.txt"
    assert contents(repo.folder) == before
    repo.git("status")
    assert contents(repo.folder) != before


@posix
@pytest.mark.parametrize(
    "key",
    ["core.fsmonitor", "filter.x.clean", "filter.x.process", "diff.x.textconv", "diff.x.command"],
)
def test_a_program_that_the_config_names_is_not_run(repo, telltale, key):
    repo.write({".gitattributes": "* filter=x diff=x\n", "a.txt": "uno\n"})
    repo.git("config", key, telltale)
    assert all(look(repo.folder))
    assert not telltale.with_name("ran").exists()
    subprocess.run(["git", "diff"], cwd=repo.folder, capture_output=True)
    assert telltale.with_name("ran").exists()


@posix
def test_a_submodules_filter_is_not_run(repo, telltale):
    inner = Repository(repo.folder / "inner", {"c.txt": "one\n", ".gitattributes": "* filter=y\n"})
    repo.commit()
    inner.git("config", "filter.y.clean", telltale)
    inner.write({"c.txt": "uno\n"})
    look(repo.folder)
    assert not telltale.with_name("ran").exists()


def test_a_partial_clone_fetches_nothing(repo, tmp_path):
    repo.commit({"a.txt": "uno\n"})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "--filter=blob:none", repo.folder.as_uri(), tmp_path / "partial")
    before = contents(tmp_path / "partial")
    assert Git(tmp_path / "partial", 30).text("log", "-p") is None
    assert contents(tmp_path / "partial") == before


def test_neither_a_variable_nor_the_config_leads_to_another_folder(repo, tmp_path, monkeypatch):
    other = Repository(tmp_path / "other", {"other.txt": "x\n"})
    repo.git("config", "core.worktree", other.path)
    monkeypatch.setenv("GIT_DIR", str(other.folder / ".git"))
    assert Git(repo.folder, 30).text("ls-files", "--cached", "--others") == "a.txt\nb.txt"


def test_a_users_word_is_never_an_option_or_a_pattern(repo, tmp_path):
    git = Git(repo.folder, 30)
    assert git.text("log", names=[f"--output={tmp_path}/out"]) is None
    assert not (tmp_path / "out").exists()
    assert git.text("ls-files", paths=["*.txt", "--stage"]) == ""
    assert git.text("ls-files", paths=["a\0"]) is None


def test_without_a_repository_or_git_the_answer_is_unknown(repo, tmp_path, monkeypatch):
    assert Git(tmp_path / "nowhere", 30).text("rev-parse", "HEAD") is None
    monkeypatch.setenv("PATH", "")
    assert Git(repo.folder, 30).text("rev-parse", "HEAD") is None


@posix
def test_a_git_that_hangs_is_given_up_on(repo):
    os.mkfifo(repo.folder / ".git" / "pipe")
    repo.git("config", "include.path", "pipe")
    assert Git(repo.folder, 0.1).text("status") is None


@pytest.mark.parametrize("way", ["numbered", "parameters", "file"])
def test_a_safe_directory_given_through_the_environment_counts(repo, tmp_path, monkeypatch, way):
    monkeypatch.setitem(git_module._ENVIRONMENT, "GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    assert Git(repo.folder, 30).text("ls-files") is None
    (config := tmp_path / "gitconfig").write_text("[safe]\ndirectory = *\n")
    variables = {
        "numbered": {"COUNT": "2", "KEY_1": "safe.directory", "VALUE_1": "*"},
        "parameters": {"PARAMETERS": "'core.pager'='less' 'safe.directory'='*'"},
        "file": {"GLOBAL": str(config)},
    }
    for name, value in variables[way].items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    assert Git(repo.folder, 30).text("ls-files") == "a.txt\nb.txt"
