import pytest

from server.clients.transcripts.reading import find_all, read


@pytest.fixture
def messages():
    """Those of the one transcript that this home folder has."""

    def of_the_only_transcript():
        [transcript] = find_all()
        return read(transcript).messages

    return of_the_only_transcript


@pytest.fixture
def users_words(messages):
    return lambda: [said.text for said in messages() if said.who == "user" and not said.scripted]
