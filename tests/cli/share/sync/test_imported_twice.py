"""A line that two machines import is one learning."""

import pytest

from tests.support.session import Session

LINE, EDITED = "Invoices are rounded half to even", "Invoices are always rounded half to even"


def settle(*machines):
    for machine in (*machines, *machines):
        machine.sync()


def import_on(machine, line=LINE):
    """Returns the import's id. The file is in no repository, so its line is private at first."""
    file = machine.folder / "lessons.md"
    file.write_text(f"- {line}\n")
    report = machine.run("import", file, "--workspace", machine.workspace, "--json").json
    for id_, row in machine.listed().items():
        if row["private"]:
            machine.run("learnings", "share", id_)
    return report["import_id"]


@pytest.fixture
def team(new_team):
    return new_team("ana", "ben")


@pytest.fixture
def imports(team):
    ids = [import_on(machine) for machine in team]
    settle(*team)
    return ids


def test_it_is_listed_found_and_counted_once(team, imports):
    for machine in team:
        assert machine.log().count(LINE.encode()) == 2
        assert machine.texts() == [LINE]
        assert (
            machine.run("learnings", "review", "--json", "--workspace", machine.workspace).json
            == []
        )
        [found] = machine.search("rounded invoices")
        assert found.get("times", 1) == 1


def test_it_is_in_each_machines_briefing_once(team, imports):
    for machine in team:
        with machine.at_home():
            assert Session(machine.store, "s", machine.workspace).start().count(LINE) == 1


@pytest.mark.parametrize("ben_imports", ["before", "afterwards"])
def test_forgetting_it_once_is_enough(team, ben_imports):
    ana, ben = team
    import_on(ana)
    if ben_imports == "before":
        import_on(ben)
        settle(*team)
    else:
        ana.sync()
    [id_] = ana.listed()
    ana.run("learnings", "forget", id_)
    if ben_imports == "afterwards":
        import_on(ben)
    settle(*team)
    assert ana.texts() == ben.texts() == []
    ana.run("learnings", "restore", id_)
    settle(*team)
    assert ana.texts() == ben.texts() == [LINE]


def test_an_edit_that_one_machine_imports_replaces_both_and_can_be_taken_back(team, imports):
    for line in (EDITED, LINE):
        import_on(team[0], line)
        settle(*team)
        assert [machine.texts() for machine in team] == [[line], [line]]


def test_undoing_one_machines_import_leaves_the_others(team, imports):
    team[0].run("learnings", "undo-import", imports[0])
    settle(*team)
    assert [machine.texts() for machine in team] == [[LINE], [LINE]]


def test_the_copy_that_was_pinned_stands_for_both(team, imports):
    [id_] = team[0].listed()
    team[0].run("learnings", "pin", id_)
    settle(*team)
    assert list(team[1].listed()) == [id_]


def test_what_two_agents_found_out_for_themselves_stays_two(team):
    for machine in team:
        machine.remember(LINE)
    settle(*team)
    assert team[0].texts() == [LINE, LINE]
