from tests.support.project import project, run  # noqa: F401 - fixtures
