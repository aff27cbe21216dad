"""A pytest plugin that skips, each for its reason, the tests that cannot apply under Wine."""

import pytest

NOT_APPLICABLE = {
    "It asserts POSIX modes or paths.": (
        "test_a_store_is_private_and_safe_to_keep_in_git",
        "test_a_token_is_shown_once_and_stored_only_as_a_digest",
        "test_remap_moves_projects_to_where_they_are_now",
    ),
    "It deletes or moves files that are open, which Windows forbids.": (
        "test_a_running_server_forgets_what_a_repair_gave_up",
        "test_replay_gives_the_live_digest_without_the_cache_and_on_a_copy",
        "test_the_ranking_is_the_same_from_the_tail_the_parts_and_a_rebuild",
    ),
    "It expects `not found` for a path below a file, where Wine says `invalid name`.": (
        "test_a_backup_does_not_go_where_it_would_do_harm",
        "test_a_medium_that_fails_raises_our_own_error",
        "test_a_store_that_is_a_file_is_found",
    ),
    "It needs symbolic links, which Wine does not make.": (
        "test_a_file_is_known_through_a_link_to_its_checkout",
        "test_nothing_outside_the_repository_is_read",
        "test_what_clients_load_is_quiet_and_the_rest_is_not",
    ),
    "It needs the `journal` script, and the package is not installed here.": (
        "test_the_installed_script_fails_open_too",
    ),
    "It needs git.": ("test_the_demo_uses_all_five_systems_and_leaves_its_lesson_reverted",),
    "It needs the semantic extra.": (
        "test_with_a_missing_model_search_falls_back_to_words_and_says_so",
    ),
}


def pytest_ignore_collect(collection_path):
    """These drive Chromium, of which there is no build here."""
    return collection_path.name == "page" or None


def pytest_collection_modifyitems(items):
    reasons = {name: reason for reason, names in NOT_APPLICABLE.items() for name in names}
    for item in items:
        if reason := reasons.get(item.name) or reasons.get(item.originalname):
            item.add_marker(pytest.mark.skip(reason))
