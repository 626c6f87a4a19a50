import pytest

from senses.index import database, refresh
from senses.recall import prompt_gate, ranking
from senses.vault.vault import open_vault


class Index:
    """The scratch vault as each new process would see it: settings read afresh, index refreshed."""

    def __init__(self):
        self.db = database.connect(self.vault)

    @property
    def vault(self):
        return open_vault()

    def refresh(self, **options):
        return refresh.refresh(self.vault, self.db, **options)

    def hits(self, query, **options):
        self.refresh()
        return ranking.search(self.vault, self.db, query, **options)

    def found(self, query, **options):
        return [hit.path for hit in self.hits(query, **options)]

    def pointed(self, prompt, project=None):
        self.refresh()
        return [entry.path for entry in prompt_gate.judge(self.vault, self.db, prompt, project).pointers]

    def stored_bytes(self):
        with open(database.location(self.vault), "rb") as main, open(f"{main.name}-wal", "rb") as log:
            return main.read() + log.read()


@pytest.fixture
def index(root):
    index = Index()
    yield index
    index.db.close()
