import pytest
from hypothesis import given
from hypothesis import strategies as st

from senses.notes import decision_record, frontmatter

PATH = "/code/docs/adr/0003-queue.md"


def understood(text, path=PATH):
    parsed = frontmatter.parse(text)
    keys = decision_record.as_keys(path, parsed.meta, parsed.body)
    return keys.get("status"), keys.get("superseded_by")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# 3. Queue\n\n## Status\n\nAccepted\n\n## Context\n\nCron is deprecated.\n", ("stable", None)),
        ("## Status\r\n\r\nSuperseded by 7\r\n", ("deprecated", "7")),
        ("## Status\n\nAccepted\n\nSuperceded by [7. Bus](0007-a%20bus.md)\n", ("deprecated", "0007-a bus.md")),
        ("## Status\n\nAccepted\n\nSupersedes [1. Cron](0001-cron.md)\n", ("stable", None)),
        ("Status\n------\n\n~~Accepted~~ Rejected\n", ("deprecated", None)),
        ("* Status: superseded by [ADR-0007](0007-bus.md)\n", ("deprecated", "0007-bus.md")),
        ("- **Status**: Proposed (to be accepted in May)\n", ("proposed", None)),
        ("**Status:** Partially superseded by ADR 7\n", ("partly superseded", None)),
        ("| Status | ACCEPTED |\n", ("stable", None)),
        ('---\nstatus: "superseded by ADR-0007"\n---\n', ("deprecated", "0007")),
        ("---\nstatus: superseded\nsuperseded_by: ADR-7\n---\n- Status: Accepted\n", ("deprecated", "ADR-7")),
        ("## ステータス\n\n承認済み\n", ("stable", None)),
        ("- **ステータス**：ADR-0007 により置き換え\n", ("deprecated", "0007")),
        ("## 状態\n\n廃止\n", ("deprecated", None)),
        ("| Date | Status | By |\n|---|:-:|---|\n| 2024 | Superseded by ADR-7 | us |\n", ("deprecated", "7")),
        ("Status | Date\n--- | ---\nProposed | 2023\n**Accepted** | 2024\n", ("stable", None)),
        ("| Status | Superseded by |\n|---|---|\n| Accepted | - |\n", ("stable", None)),
        ("| Status | Superseded by |\n|---|---|\n| Superseded | ADR-7 |\n", ("deprecated", "7")),
        ("| Status | Accepted |\n|---|---|\n| Date | 2024 |\n", ("stable", None)),
        ("| Option | Status |\n|---|---|\n| A | Chosen |\n| B | Rejected |\n", (None, None)),
        ("Status: Accepted; will be superseded by ADR-0002 if that is approved", ("stable", None)),
        ("Status: Accepted (to be superseded by ADR-0002)", ("stable", None)),
        ("## Status\nAccepted\n\nSuperseded by ADR 2, if that is approved.", ("stable", None)),
        ("## Status\nAccepted. Not superseded by ADR 2.", ("stable", None)),
        ("Status: Superseded by [Do not retry](0007-bus.md)", ("deprecated", "0007-bus.md")),
        ("Status: Superseded by ADR-7 (do not use)", ("deprecated", "7")),
        ("Status: Rejected because it will not scale", ("deprecated", None)),
        ("- Status: Accepted\n- Superseded by: N/A\n", ("stable", None)),
        ("ステータス: 承認済み（ADR-0007 により置き換え予定）", ("stable", None)),
        ("# No status at all\n", (None, None)),
    ],
)
def test_the_usual_forms(text, expected):
    assert understood(text) == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("doc/adr/0001-record.md", True),
        ("docs/architecture/decisions/0015-dns.md", True),
        ("docs/Decision-Records/api/20260312-01-x.md", True),
        ("docs/ADR_12 queue.md", True),
        ("design/ui/ACME-ADR-UI-0003-forms.md", True),
        ("decisions/DR-012.md", True),
        ("decisions/oauth2-token.md", False),
        ("notes/madrid-2026.md", False),
        ("doc/adr/README.md", False),
        ("doc/adr/0000-template.md", False),
        ("doc/adr/0001-diagram.png", False),
        ("posts/2026-01-01-hello.md", False),
    ],
)
def test_records_are_told_by_name(path, expected):
    assert decision_record.is_record_path(path) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Status\nAccepted\n\nSupersedes [1. Cron](0001-cron.md)", ["0001-cron.md"]),
        ("Status: Accepted (supersedes ADR-1 and ADR-2)", ["ADR-1", "ADR-2"]),
        ("| Supersedes | ACME-ADR-0001 |", ["ACME-ADR-0001"]),
        ("- **Supersedes:** ADR 0001", ["ADR 0001"]),
        ("This ADR supersedes ADR-1. It will not scale.", ["ADR-1"]),
        ("## Supersedes\n\n- [[0001-cron]]", ["0001-cron"]),
        ("---\nsupersedes: [1, ADR-2]\n---\n", ["1", "ADR-2"]),
        ("| Status | Supersedes |\n|-|-|\n| Accepted | ADR-1 |", ["ADR-1"]),
        ("本 ADR は ADR-0001 を置き換える。", ["ADR-0001"]),
        ("Status: Proposed\nSupersedes ADR-1", None),
        ("Status: Rejected\nSupersedes ADR-1", None),
        ("Supersedes ADR-1 if the trial succeeds", None),
        ("Supersedes ADR-1's retry policy", None),
        ("Supersedes ADR-1 in part", None),
        ("Partially supersedes ADR-1", None),
        ("Replaces 2 cron jobs.", None),
    ],
)
def test_what_a_record_supersedes(text, expected):
    parsed = frontmatter.parse(text)
    assert decision_record.as_keys(PATH, parsed.meta, parsed.body).get("superseded_records") == expected


def test_another_note_keeps_its_own_status():
    assert decision_record.as_keys("wiki/Plan.md", {"status": "rejected"}, "## Status\n\nSuperseded by 7") == {}
    assert understood("## Status\nAccepted", "/code/design/0007-bus.md") == ("stable", None)


@pytest.mark.parametrize("reference", ["7", "0007", "ADR-7", "adr 0007", "../0007-renamed.md"])
def test_a_number_finds_its_record(reference):
    paths = ["adr/0017-x.md", "adr/0007-3-tiers.md", "adr/70.md", "wiki/7 habits.md"]
    assert decision_record.numbered(reference, paths) == "adr/0007-3-tiers.md"


@given(
    st.lists(st.sampled_from(["## Status", "Status: ", "Superseded by ", "[", "](", ".md)", "7", "\n", "~~", "廃止"]))
)
def test_only_a_retired_record_has_a_successor(pieces):
    status, successor = understood("".join(pieces))
    assert successor is None or status == "deprecated"
