import os

import pytest

from journal import limits
from journal.code.records import Citation, Code, Stale
from server.checkout import names
from server.checkout.citations import CITATIONS, cite
from server.checkout.git import Git
from server.checkout.staleness import Checker
from tests.support.inline import contents
from tests.support.repository import Repository

CHANGES = "".join(f"- Release {n} fixes parse_price.\n" for n in range(9))
PRICES = "MAX_PRICE = 99\n\n\ndef parse_price(text):\n    return int(text)\n"
FILES = {
    "CHANGES.md": CHANGES,
    "Makefile": "test:\n\tSHOP_ENV=test pytest\n",
    "src/prices.py": PRICES,
    "src/cart.py": "class Cart:\n    def total(self):\n        return 0\n",
    ".gitignore": "build/\n",
}


@pytest.fixture
def repo(tmp_path):
    repo = Repository(tmp_path / "shop", FILES)
    repo.git("tag", "cited")
    return repo


def cited(repo, text, *about):
    return cite(Git(repo.folder, 30), text, about).found


def stale(repo, citations, commit="cited"):
    code = Code(commit, cites=citations)
    found = Checker(Git(repo.folder, 30)).stale(code)
    assert Checker(Git(repo.folder, 30)).is_stale(code) == bool(found)
    return found


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The changelog is CHANGES.md.", ["CHANGES.md"]),
        ("See ./src/cart.py:12, src\\prices.py and src/.", ["src/cart.py", "src/prices.py", "src"]),
        ("Totals are in cart.py; the Makefile runs them", ["src/cart.py", "Makefile"]),
        (
            "`Cart.total()` calls parse_price under SHOP_ENV",
            ["Cart", "total", "parse_price", "SHOP_ENV"],
        ),
        ("The total of a Cart in src is on GitHub, e.g. and/or Node.js or parse_price.py", []),
        ("Neither old/gone.py nor no_such_name nor build/out.js nor ../shop/Makefile", []),
    ],
)
def test_a_learning_cites_what_it_names_and_exists(repo, text, expected):
    repo.write({"build/out.js": "ignored"})
    assert [each.name or each.path for each in cited(repo, text)] == expected


def test_its_files_and_absolute_paths_are_cited_as_relative_ones(repo):
    found = cited(repo, f"Mind {repo.folder / 'Makefile'}", "src/cart.py", "src/later.py")
    assert found == (Citation("path", "src/cart.py"), Citation("path", "Makefile"))


def test_citations_are_limited(repo):
    repo.write({f"f{n}.py": "" for n in range(30)})
    assert len(cited(repo, " ".join(f"f{n}.py" for n in range(30)))) == CITATIONS


def test_a_setting_that_hides_the_first_commits_files_does_not_hide_a_rename(repo):
    citations = cited(repo, "See CHANGES.md and src/cart.py")
    repo.git("mv", "src/cart.py", "src/basket.py")
    repo.commit()
    repo.git("mv", "CHANGES.md", "NEWS.md")
    repo.git("config", "log.showRoot", "false")
    assert [each.to for each in stale(repo, citations)] == ["NEWS.md", "src/basket.py"]


def test_a_file_that_merely_changed_is_not_stale(repo):
    citations = cited(repo, "parse_price and MAX_PRICE are in src/prices.py")
    repo.commit({"src/prices.py": "MAX_PRICE: int = 5\nasync def parse_price(a, b): ...\n"})
    assert len(citations) == 3
    assert stale(repo, citations) == []


@pytest.mark.parametrize("how", ["by hand", "staged", "committed", "twice"])
def test_a_renamed_file_is_followed(repo, how):
    citations = cited(repo, "The changelog is CHANGES.md")
    if how == "twice":
        repo.commit({"CHANGES.md": None, "NEWS.md": CHANGES})
        repo.write({"NEWS.md": None})
    else:
        repo.write({"CHANGES.md": None})
    repo.write({"Change log é.md": CHANGES + "- More\n"})
    if how != "by hand":
        repo.git("add", "--all") if how == "staged" else repo.commit()
    before = contents(repo.folder)
    assert stale(repo, citations) == [Stale("CHANGES.md", "renamed", "Change log é.md")]
    assert contents(repo.folder) == before


def test_a_moved_folder_is_followed_and_its_identifiers_are_not_told_twice(repo):
    citations = cited(repo, "In src/, src/prices.py has parse_price")
    (repo.folder / "lib").mkdir()
    repo.git("mv", "src", "lib/shop")
    repo.commit()
    assert stale(repo, citations) == [
        Stale("src", "moved", "lib/shop"),
        Stale("src/prices.py", "moved", "lib/shop/prices.py"),
    ]


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"src/prices.py": "# def parse_price was here\n"}, ("gone",)),
        ({"src/prices.py": PRICES.replace("parse_", "read_")}, ("renamed", "read_price")),
        (
            {"src/prices.py": "from money import parse_price\n", "money.py": PRICES},
            ("moved", "money.py"),
        ),
    ],
)
def test_a_definition_is_gone_renamed_or_moved(repo, files, expected, committed):
    citations = cited(repo, "parse_price takes cents")
    repo.commit(files) if committed else repo.write(files)
    assert stale(repo, citations) == [Stale("parse_price", *expected)]
    assert stale(repo, citations, commit="f" * 40) == [Stale("parse_price", *expected)]


def test_a_name_that_was_only_mentioned_holds_while_any_code_mentions_it(repo):
    citations = cited(repo, "Set SHOP_ENV first")
    repo.write({"Makefile": None, "run.sh": "export SHOP_ENV\n", "README.md": "SHOP_ENV"})
    assert stale(repo, citations) == []
    repo.write({"run.sh": None})
    assert stale(repo, citations) == [Stale("SHOP_ENV", "gone")]


def test_it_is_true_again_on_a_branch_that_has_its_code(repo):
    citations = cited(repo, "CHANGES.md and parse_price")
    repo.git("switch", "--create", "slim")
    repo.commit({"CHANGES.md": None, "src/prices.py": None})
    assert [each.change for each in stale(repo, citations)] == ["gone", "gone"]
    repo.git("switch", "main")
    assert stale(repo, citations) == []


def test_what_a_sparse_checkout_leaves_out_is_not_stale(repo):
    citations = cited(repo, "src/ has parse_price in src/prices.py")
    repo.git("sparse-checkout", "set", "docs")
    assert not (repo.folder / "src").exists()
    assert stale(repo, citations) == []


@pytest.mark.parametrize("commit", ["cited", "f" * 40])
def test_a_function_that_moved_out_of_a_sparse_checkout_is_not_gone(repo, commit):
    citations = cited(repo, "parse_price needs SHOP_ENV")
    repo.commit({"src/prices.py": "", "Makefile": "", "lib/money.py": PRICES + "# SHOP_ENV\n"})
    repo.git("sparse-checkout", "set", "src")
    assert stale(repo, citations, commit) == [Stale("parse_price", "moved", "lib/money.py")]


def test_what_a_sparse_checkout_leaves_out_is_cited_and_checked(repo):
    repo.commit({"docs/a.md": "A"})
    repo.git("sparse-checkout", "set", "docs")
    citations = cited(repo, "Beware of parse_price, and of src/cart.py")
    assert [each.path for each in citations] == ["src/cart.py", "src/prices.py"]
    repo.git("sparse-checkout", "disable")
    repo.commit({"src/prices.py": ""})
    repo.git("sparse-checkout", "set", "docs")
    assert stale(repo, citations) == [Stale("parse_price", "gone")]


@pytest.mark.parametrize("how", ["--merge", "--apply", "autostash", "worktree", "bisect"])
def test_the_branchs_own_later_work_is_not_gone_during_a_rebase_or_a_bisect(repo, how, tmp_path):
    repo.commit({"Makefile": "theirs:\n", "CHANGES.md": None})
    if how == "worktree":
        repo.git("worktree", "add", "-b", "fix", tmp_path / "fix", "cited")
        repo.folder = tmp_path / "fix"
    else:
        repo.git("switch", "--create", "fix", "cited")
    repo.commit({"Makefile": "ours:\n"})
    repo.commit({"notes.txt": "Between"})
    repo.commit({"later/tax.py": "RATE = 1\n"})
    later = {"src/prices.py": PRICES + "def add_tax(): ...\n"}
    repo.write(later) if how == "autostash" else repo.commit(later)
    citations = cited(repo, "later/ has later/tax.py, for add_tax. See CHANGES.md")
    if how == "bisect":
        repo.git("bisect", "start", "HEAD", "HEAD~3")
        repo.git("checkout", "fix~2")
        assert stale(repo, citations, "fix") == []
    else:
        repo.conflict("rebase", how if how[0] == "-" else "--autostash", "main")
        assert stale(repo, citations, "fix") == [Stale("CHANGES.md", "gone")]
    assert len(citations) == 4
    assert not (repo.folder / "later").exists()


@pytest.mark.parametrize("committed", [False, True])
def test_a_folder_that_holds_only_ignored_files_is_gone(repo, committed):
    citations = cited(repo, "The code is in src/")
    repo.write({"src/build/cart.pyc": b"\0", "src/prices.py": None})
    assert stale(repo, citations) == []
    (repo.commit if committed else repo.write)({"src/cart.py": None})
    assert stale(repo, citations) == [Stale("src", "gone")]
    repo.write({"src/new.py": "fresh()"})
    assert stale(repo, citations) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("修改src/prices.py之前先跑测试", ["src/prices.py"]),
        ("cart.pyを変更する前にMakefileを見る", ["src/cart.py", "Makefile"]),
        ("src/cart.py를 고치기 전에", ["src/cart.py"]),
        ("แก้ไข./CHANGES.mdก่อน", ["CHANGES.md"]),
        ("先读文档/价格cart.py再改", ["文档/价格cart.py"]),
        ("先读价格cart.py再改", ["文档/价格cart.py"]),
        ("都在文档/里", ["文档"]),
        ("调用parse_price之前读文档.", ["parse_price"]),
    ],
)
def test_a_path_needs_no_space_around_it_in_a_script_without_spaces(repo, text, expected):
    repo.commit({"文档/价格cart.py": ""})
    assert [each.name or each.path for each in cited(repo, text)] == expected


@pytest.mark.parametrize("last", ["commit", "write"])
@pytest.mark.parametrize("how", ["renamed first", "moved first", "at once", "with its file"])
def test_a_function_is_followed_through_a_rename_and_a_move(repo, how, last):
    citations = cited(repo, "parse_price takes cents")
    renamed = PRICES.replace("parse_", "read_")
    repo.commit(
        {"moved first": {"src/prices.py": "", "money.py": PRICES}, "at once": {}}.get(
            how, {"src/prices.py": renamed}
        )
    )
    left = None if how == "with its file" else "pass\n"
    getattr(repo, last)({"src/prices.py": left, "money.py": renamed})
    assert stale(repo, citations) == [Stale("parse_price", "renamed", "read_price")]


def test_another_function_with_the_same_arguments_is_no_rename(repo):
    citations = cited(repo, "parse_price takes cents")
    repo.commit({"src/prices.py": "", "shout.py": "def shout(text):\n    return text.upper()\n"})
    assert stale(repo, citations) == [Stale("parse_price", "gone")]


def test_a_function_is_followed_through_a_committed_move_and_an_uncommitted_one(repo):
    citations = cited(repo, "parse_price takes cents")
    repo.commit({"src/prices.py": "", "money.py": PRICES})
    repo.write({"money.py": "", "cents.py": PRICES})
    assert stale(repo, citations) == [Stale("parse_price", "moved", "cents.py")]


def test_past_the_time_limit_what_left_its_place_is_still_flagged(repo):
    citations = cited(repo, "CHANGES.md, src/, src/cart.py, parse_price and MAX_PRICE")
    repo.write({"CHANGES.md": None, "src/prices.py": "MAX_PRICE = 1\n"})
    late = Checker(Git(repo.folder, 0))
    assert late.stale(Code(cites=citations)) == [
        Stale("CHANGES.md", "missing"),
        Stale("parse_price", "missing"),
    ]


def test_citing_a_function_may_take_longer_than_other_looks(agent, repo, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_SECONDS", 0)
    agent.remember("parse_price takes cents", workspace_path=repo.path)
    repo.write({"src/prices.py": ""})
    assert agent.search("cents", workspace_path=repo.path)[0]["stale"][0]["what"] == "parse_price"


@pytest.mark.parametrize("tool", ["remember", "log_reasoning_reflection"])
def test_the_reply_says_when_a_learning_could_not_be_cited(agent, repo, monkeypatch, tool):
    ticket = agent.start(workspace_path=repo.path)
    monkeypatch.setattr(limits, "CITE_SECONDS", 0)
    closing = {"reasoning_ticket_id": ticket, "outcome": "success"} if tool != "remember" else {}
    said = agent.call(tool, learning="parse_price is slow", workspace_path=repo.path, **closing)
    assert "not be flagged" in said.text


def test_without_git_nothing_is_cited_or_checked(agent, repo, monkeypatch):
    agent.remember("See CHANGES.md", workspace_path=repo.path)
    repo.write({"CHANGES.md": None})
    with monkeypatch.context() as without_git:
        without_git.setenv("PATH", "")
        assert "stale" not in agent.search("CHANGES.md", workspace_path=repo.path)[0]
        assert "notes" not in agent.cycle("remember", learning="Makefile", workspace_path=repo.path)
    assert "stale" in agent.search("CHANGES.md", workspace_path=repo.path)[0]


@pytest.mark.skipif(os.name == "nt", reason="Needs symbolic links")
def test_no_path_or_link_is_followed_out_of_the_checkout(repo, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside" / "far.py").write_text("def far_away(): ...\n")
    (repo.folder / "door").symlink_to(tmp_path / "outside")
    (repo.folder / "near.py").symlink_to(tmp_path / "outside" / "far.py")
    repo.commit()
    assert cited(repo, "far_away in door/far.py", "near.py") == (Citation("path", "near.py"),)
    foreign = ["../outside/none.py", "/none.py", "door/none.py", ".git/none", "conf/******.py"]
    assert stale(repo, [Citation("path", path) for path in foreign]) == []


@pytest.mark.parametrize(
    ("line", "defines"),
    [
        ("    async def pay(self):", True),
        ("export default async function* pay(a) {", True),
        ("export const pay = 1", True),
        ("app.pay = function (a) {", True),
        ("  pay: (a) => a,", True),
        ("  async pay(a: string): Promise<void> {", True),
        ("func (c *Cart) pay(n int) error {", True),
        ("pub(crate) fn pay<T>(t: T) {", True),
        ("  public static List<int> pay(int n) throws Oops {", True),
        ("#define pay 3", True),
        ("CREATE TABLE IF NOT EXISTS pay (", True),
        ("  def self.pay", True),
        ("    pay(cart)", False),
        ("    if pay(cart) {", False),
        ("        pay=True,", False),
        ("# the function pay is slow", False),
        ("from shop import pay", False),
    ],
)
def test_a_definition_is_told_from_a_use(line, defines):
    assert ("pay" in names.defined_by(line)) == defines
