"""Given what the log last saw, when a folder shows this, then it is that project."""

from journal.facts.projects import ProjectSeen
from server.callers.settling import FolderEvidence, settle

SHOP = ProjectSeen("shop", "remote", "path", "clone")
PLAIN = ProjectSeen("path", "path", "path")


def folder(**evidence):
    return settle(FolderEvidence("path", "path", **evidence))


def test_a_new_folder_is_its_name_else_its_path():
    for settled, seen in (
        (folder(clone="clone", name=("shop", "remote")), SHOP),
        (folder(), PLAIN),
    ):
        assert settled.seen == seen
        assert settled.is_news is True
        assert settled.former is None


def test_what_was_seen_before_is_no_news_even_if_git_cannot_answer():
    for name in (("shop", "remote"), None):
        again = folder(clone="clone", name=name, at_path=SHOP, of_clone=SHOP, same_clone=True)
        assert again.seen == SHOP
        assert again.is_news is False
        assert again.former is None


def test_a_clone_with_a_new_name_inherits_and_keeps_its_lanes():
    now = folder(
        clone="clone", name=("fork", "remote"), at_path=SHOP, of_clone=SHOP, same_clone=True
    )
    assert (now.seen.project, now.former, now.seen.turn) == ("fork", "shop", 0)


def test_another_clone_at_the_path_takes_the_next_turn_unless_it_is_the_same_project():
    other = folder(clone="other", name=("fork", "remote"), at_path=SHOP)
    assert (other.former, other.seen.turn) == (None, 1)
    assert folder(clone="other", name=("shop", "remote"), at_path=SHOP).seen.turn == 0
    assert folder(at_path=SHOP).seen.project not in ("shop", "path")


def test_a_plain_folder_goes_to_a_repository_made_there_but_not_to_one_moved_there():
    name = ("shop", "remote")
    assert folder(clone="clone", name=name, at_path=PLAIN).former == "path"
    moved = folder(clone="clone", name=name, at_path=PLAIN, of_clone=SHOP)
    assert moved.former is None
    assert moved.by_path != "path"
