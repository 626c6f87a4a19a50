"""Which lookups count as failed, in the figures and for the `blindspots` job."""

import json

import pytest

from senses import job_preview
from senses.ops import editing, reading, searching
from senses.ops.memory import open_memory
from senses.upkeep import kpi
from senses.vault import state
from support import contents, note, senses, write
from support.hooks import Chat
from support.ledger import allow

LONG = "wiki/Invoice exporter.md"
FILLER = "The team looked at this again and left it as it was.\n" * 60
UNANSWERABLE = [
    "which kubernetes ingress serves the invoice thumbnails",
    "who is the dentist of the exporter team",
    "what is the wifi password policy at the Osaka office for the team",
    "how do we rotate the kafka certificates of the exporter",
    "when does the lease of the warehouse with the gateway end",
    "why did marketing drop the podcast sponsorship invoice",
    "請求書プリンターのトナーはどこで注文する",
    "which GPU trains the recommendation model behind the gateway",
]


@pytest.fixture
def model(root):
    note(root, LONG, f"The exporter rounds each invoice once.\n{FILLER}", description="How invoices are exported.")
    note(root, "wiki/Gateway.md", "The gateway retries twice.\n", description="The gateway's retries.")
    note(root, "wiki/締め日.md", "請求書は月末に締める。\n", description="請求書の締め日。")
    senses("install")
    senses("index")
    with open_memory(actor="claude-code/2") as memory:
        yield memory


def failed(memory):
    """The queries that the job is given, which the figures must agree with."""
    prompt = job_preview("blindspots").prompt
    gaps = json.loads(prompt)["failed_lookups"] if prompt else []
    assert kpi.measure(memory).figures["lookups_failed"] == sum(gap["times"] for gap in gaps)
    return [gap["about"] for gap in gaps]


def test_eight_unanswerable_questions_are_eight_blind_spots(model, home):
    chat = Chat(home)
    for question in UNANSWERABLE:
        assert "wiki/" in chat.prompt(f"recall: {question}"), "each has hits"
    assert failed(model) == [question.lower() for question in UNANSWERABLE]


def test_a_recall_fails_until_a_hit_is_opened(model, home):
    Chat(home).prompt("recall: invoice exporter")
    assert failed(model) == ["invoice exporter"]
    reading.read(model, LONG)
    assert failed(model) == []


def test_only_opening_one_of_its_own_hits_afterwards_answers_a_search(model):
    reading.read(model, LONG)
    searching.search(model, "exporter")
    reading.read(model, "Gateway")
    assert failed(model) == ["exporter"]
    editing.append(model, LONG, "It runs at night.")
    assert failed(model) == []


def test_a_hit_given_whole_was_opened_unless_it_is_weak(model):
    assert searching.search(model, "gateway retries").results[0].body
    assert searching.search(model, UNANSWERABLE[-1]).results[0].body
    assert failed(model) == [UNANSWERABLE[-1].lower()]


def test_what_a_person_opens_cannot_be_seen(model):
    senses("search", "exporter")
    assert failed(model) == []


def test_an_outside_hit_can_be_opened_though_its_name_is_not_logged(model, home):
    file = write(home, "docs/quillfeather.md", f"The zeppelin docks at noon.\n{FILLER}")
    allow(home / "docs")
    assert searching.search(model, "zeppelin").results
    assert failed(model) == ["zeppelin"]
    assert not any(b"quillfeather" in data for data in contents(state.path(state.EVENTS, model.vault)).values())
    reading.read(model, str(file))
    assert failed(model) == []
