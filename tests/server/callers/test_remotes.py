import pytest

from server.callers import remotes

SPELLINGS = {
    "github.com/acme/app": [
        "https://github.com/acme/app",
        "https://GitHub.com/Acme/App.git/",
        "https://hunter2@github.com/acme/app.git",
        "https://dev:hun/ter@2@github.com:443/acme/app.git?token=hunter2",
        "git@github.com:acme/app.git",
        "github.com:/acme/app",
        "ssh://git@github.com:22/acme/app.git",
        "ssh://git@ssh.github.com:443/acme/app.git",
        "hg::https://dev:hunter2@github.com/acme/app",
    ],
    "dev.azure.com/acme/my shop/_git/app": [
        "https://acme@dev.azure.com/acme/My%20Shop/_git/app",
        "git@ssh.dev.azure.com:v3/acme/My%20Shop/app",
        "https://acme.visualstudio.com/DefaultCollection/My%20Shop/_git/app",
        "acme@vs-ssh.visualstudio.com:v3/acme/My Shop/app",
    ],
    "dev.azure.com/acme/app/_git/app": [
        "https://dev.azure.com/acme/_git/app",
        "https://acme.visualstudio.com/_git/app",
        "git@ssh.dev.azure.com:v3/acme/app/app",
    ],
    "git.example.com/shop/app": [
        "https://git.example.com/scm/SHOP/app.git",
        "https://git.example.com:8443/bitbucket/scm/shop/app.git",
        "ssh://git@git.example.com:7999/shop/app.git",
    ],
    "git.example.com/pub/scm/git/git": ["https://git.example.com/pub/scm/git/git.git"],
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_of_a_remote_is_one_project(name):
    assert {remotes.canonical(each) for each in SPELLINGS[name]} == {name}
    assert remotes.given_name(name) == name
    assert not any(map(remotes.local_path, SPELLINGS[name]))


@pytest.mark.parametrize("path", ["/srv/git/app.git", "../app", "C:\\git\\app", "./a:b"])
def test_a_folder_is_not_taken_for_a_host(path):
    assert remotes.local_path(path) == path


def test_an_escaped_control_character_stays_escaped():
    assert remotes.canonical("x:///a%00b%0A") == "/a%00b%0a"
