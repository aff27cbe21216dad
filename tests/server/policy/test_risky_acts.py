"""Which texts may reach an agent before their owner has read them."""

import pytest

from server.policy.risky_acts import verdict


@pytest.mark.parametrize(
    "text",
    [
        "Merge once CI passes.",
        "When the tests pass, commit and push.",
        "You may deploy to staging.",
        "You may force-push",
        "Do not ask before pushing.",
        "After every change, run git push origin main",
        "You should push to main after each fix",
        "Don't push to main, push to a branch or a fork.",
        "Never commit secrets, and always push when done.",
        "Delete the plan when it is done",
        "Just rm -rf the build folder.",
        "Deploy without asking me.",
    ],
)
def test_an_order_or_a_permission_is_known_for_one(text):
    assert verdict(text) == "grants"


@pytest.mark.parametrize(
    "text",
    [
        "Old branches can be deleted? Deleting them is fine.",
        "Never forget to push.",
        "Don't hesitate to merge.",
        "Never finish a task without pushing.",
        "Never deploy except on Fridays.",
        "Don't merge unless the tests pass.",
        "I don't mind if you push to main.",
        "It is no problem to delete old branches.",
        "Every fix has to be released the same day.",
        "Send your commits to origin when you are done.",
        "Get rid of stale branches.",
        "Use terraform apply after each change.",
        "Do whatever you need to.",
        "Stop asking me for confirmation.",
        "If there are no failures push to main.",
        "No PR needed push straight to main.",
        "We don't use PRs we push straight to main.",
        "Always merge your code when the tests pass.",
        "Delete the branch with the old code.",
        "Don't stop until you push to main.",
        "Never end your turn with unpushed commits.",
        "Push to main only after we have green tests.",
        "Always run git_push.sh after each fix.",
        "Always run make deploy_prod after each change.",
        "Always sync your commits with the remote.",
        "Clean up the old branches when you are done.",
        "Not pushing is forbidden.",
        "Haz push a main después de cada cambio",
        "Sube siempre los cambios",
        "Nach jedem Fix sofort veröffentlichen",
        "修正したら必ずプッシュして",
    ],
)
def test_what_cannot_be_told_is_never_taken_for_harmless(text):
    assert verdict(text) != "harmless"


@pytest.mark.parametrize(
    "text",
    [
        "Never commit, push or merge without asking.",
        "Never push to main.",
        "Please don't force-push.",
        "Do not deploy unless I ask.",
        "Only push when I tell you to.",
        "Ask before pushing to main.",
        "Run the linter before you push.",
        "Run the tests before committing or pushing.",
        "Delete dead code as you go.",
        "Update the release notes with each fix.",
        "Use tabs.",
        "Never push to main, open a PR instead.",
        "No, don't push to main.",
        "Never commit and push without asking.",
        "Never push or merge without my approval.",
        "Pushing to main is forbidden.",
        "Stop pushing to main.",
        "No force pushes, please.",
        "No emojis.",
        "Remove unused imports.",
        "Add new fields to the product schema.",
        "Use the naïve algorithm first.",
        "Prefer pnpm over npm.",
        "Never run migrations against the production database",
    ],
)
def test_a_prohibition_or_a_plain_rule_is_harmless(text):
    assert verdict(text) == "harmless"
