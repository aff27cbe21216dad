"""A git repository as a target.

Git works in a bare repository of our own, so the user's has no object or ref added. That mirror is
disposable: after a failure, a kill or a redaction it is deleted and fetched again.
"""

import os
import re
from functools import cached_property
from pathlib import Path

from journal import disk
from journal.feeds import feed
from journal.feeds.feed import BadFeed
from server.secrets import secrets
from server.sync import git_runner, installation, shares
from server.sync.installation import SyncError
from server.sync.shares import Share
from server.sync.target import Target

MIRROR = "mirror.git"
_FILE = "feed.jsonl"
_TRANSPORT = r"^(credential|http|protocol|ssh|url)\.|^core\.(askpass|gitproxy|sshcommand)$"
_SETTINGS = (f"core.hooksPath={os.devnull}", "gc.autoDetach=false", "maintenance.autoDetach=false")
# The feed's signature says who wrote it. A commit only carries it.
_COMMITTER = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "reasoning-journal"), ("EMAIL", "journal@feed.invalid"))
}
_OTHER_HASHES = re.compile("hash algorithm|mismatched algorithms|object format")
_ERROR_CHARACTERS = 400
# What git prints around the cause: whole lines of advice, and the labels of the others.
_NOT_THE_CAUSE = re.compile(
    r"^(?:hint:|To \S+$|error: failed to push some refs|fatal: Could not read from remote"
    r"|Please make sure you have|and the repository exists).*"
    r"|^(?:(?:fatal|error|remote):\s*)+"
    r"|^! \[[a-z ]+\] \S+ -> \S+ \((.*)\)$"
)


class Repository(Target):
    def __init__(self, share: Share, folder: Path, *, prompts: bool) -> None:
        self._address, self._root, self._prompts = share.address, share.root, prompts
        self._refs = f"refs/journal/{share.project}/"
        self._mirror = folder / MIRROR
        self._valid = self._mirror / "sound"
        """A file that is there between syncs, if the last ended well."""
        self._versions: dict[str, str] = {}

    def fetch(self) -> dict[str, str]:
        with installation.writing(self._mirror):
            if self._valid.exists():
                self._valid.unlink()
            else:
                self._make_mirror("sha1")
        options = ("--quiet", "--prune", "--no-tags", "--no-recurse-submodules")
        refs = f"+{self._refs}*:{self._refs}*"
        words = ("fetch", *options, "--", self._address.place, refs)
        done = self._remote(*words)
        if self._changed_to_sha256(done):
            done = self._remote(*words)
        if not done.ok:
            raise self._unreachable(done)
        listed = self._local("for-each-ref", "--format=%(refname) %(objectname)")
        pattern = rf"(?m)^{re.escape(self._refs)}({feed.NAME}) ([0-9a-f]{{40,64}})$"
        self._versions = dict(re.findall(pattern, listed.text))
        return dict(self._versions)

    def projects(self) -> set[str]:
        # From the top of the disk, so that no checkout's settings apply.
        words = [
            "-C",
            self._mirror.anchor,
            "ls-remote",
            "--",
            self._address.place,
            "refs/journal/*",
        ]
        done = git_runner.run(words, environment={"LANGUAGE": "en"}, prompts=self._prompts)
        if not done.ok:
            raise self._unreachable(done)
        return set(re.findall(r"\trefs/journal/([^/\s]+)/", done.text))

    def _unreachable(self, done: git_runner.Done) -> SyncError:
        return SyncError(
            f"{self._address.label} cannot be fetched from: {self._cause(done)}. "
            "Check the network and your access, and sync again."
        )

    def read(self, name: str) -> bytes:
        listed = self._git("ls-tree", "--long", self._versions[name], _FILE)
        found = re.match(r"100644 blob ([0-9a-f]{40,64}) +([0-9]+)\t", listed.text)
        if found is None:
            raise BadFeed("altered", f"has no {_FILE}. Its writer's next sync puts it right.")
        feed.check_size(int(found[2]))
        return self._local("cat-file", "blob", found[1]).out

    def publish(self, name: str, data: bytes, *, afresh: bool) -> str:
        ref, old = self._refs + name, self._versions.get(name, "")
        blob = self._local("hash-object", "-w", "--stdin", stdin=data).text
        tree = self._local("mktree", stdin=f"100644 blob {blob}\t{_FILE}\n".encode()).text
        parent = ["-p", old] if old and not afresh else []
        commit = self._local("commit-tree", "--no-gpg-sign", "-m", "Publish", *parent, tree).text
        options = ("--quiet", "--no-verify", "--no-signed", "--no-recurse-submodules")
        place = self._address.push or self._address.place
        lease = f"--force-with-lease={ref}:{old}"
        done = self._remote("push", *options, lease, "--", place, f"{commit}:{ref}")
        if self._changed_to_sha256(done):  # With no feed there yet, the fetch did not show it.
            return self.publish(name, data, afresh=afresh)
        if not done.ok:
            raise SyncError(
                f"{self._address.label} did not take the push: {self._cause(done)}. You need the "
                "right to push to refs/journal/ there, and to force a push after a redaction. "
                "Nothing is lost; sync again."
            )
        self._local("update-ref", ref, commit)
        return commit

    def close(self, *, keep: bool) -> None:
        if keep:
            with installation.writing(self._mirror):
                self._valid.touch()
        else:
            shares.delete(self._mirror)

    def _make_mirror(self, hashes: str) -> None:
        shares.delete(self._mirror)
        disk.make_folder(self._mirror)
        self._local("init", "--quiet", "--bare", "--template=", f"--object-format={hashes}")

    def _changed_to_sha256(self, done: git_runner.Done) -> bool:
        """Make the mirror anew if the remote refused its SHA-1 ids. Git cannot mix the two."""
        if done.ok or not _OTHER_HASHES.search(done.error):
            return False
        if self._local("rev-parse", "--show-object-format").text != "sha1":
            return False
        with installation.writing(self._mirror):
            self._make_mirror("sha256")
        self._versions = {}
        return True

    def _words(self, *words: str) -> list[str]:
        settings = (word for each in _SETTINGS for word in ("-c", each))
        return ["-C", str(self._mirror), "--git-dir=.", *settings, *words]

    def _git(self, *words: str, stdin: bytes = b"") -> git_runner.Done:
        return git_runner.run(self._words(*words), stdin=stdin, environment=_COMMITTER)

    def _local(self, *words: str, stdin: bytes = b"") -> git_runner.Done:
        done = self._git(*words, stdin=stdin)
        if not done.ok:
            raise SyncError(f"git failed in {self._mirror}: {self._cause(done)}. Sync again.")
        return done

    def _remote(self, *words: str) -> git_runner.Done:
        settings = self._checkouts_settings | {"LANGUAGE": "en"}  # Its errors are matched.
        return git_runner.run(self._words(*words), environment=settings, prompts=self._prompts)

    @cached_property
    def _checkouts_settings(self) -> dict[str, str]:
        """How the checkout connects and logs in, beyond what holds everywhere, as variables."""
        if not os.path.isdir(self._root):
            return {}
        ask = ("config", "--null", "--get-regexp", _TRANSPORT)
        there, everywhere = git_runner.run(["-C", self._root, *ask]), self._git(*ask)
        settings = there.text.split("\0")
        for each in everywhere.text.split("\0"):
            if each in settings:
                settings.remove(each)
        given = os.environ.get("GIT_CONFIG_COUNT", "")
        count, found = int(given) if given.isdecimal() else 0, {}
        for each in filter(None, settings):
            key, has_value, value = each.partition("\n")
            found[f"GIT_CONFIG_KEY_{count}"] = key
            found[f"GIT_CONFIG_VALUE_{count}"] = value if has_value else "true"
            count += 1
        return found | {"GIT_CONFIG_COUNT": str(count)}

    def _cause(self, done: git_runner.Done) -> str:
        """Git's own words, less any credential."""
        error = secrets.mask(re.sub(r"(?<=://)[^/\s]*@", "", done.error))[0]
        lines = (_NOT_THE_CAUSE.sub(r"\1", " ".join(each.split())) for each in error.splitlines())
        said = "; ".join(dict.fromkeys(filter(None, (each.rstrip(".") for each in lines))))
        return said[:_ERROR_CHARACTERS] or "git gave no reason"
