from tests.support.browser import opened, tab  # noqa: F401 - fixtures
