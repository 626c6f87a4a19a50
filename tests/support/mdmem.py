"""A small mdmem store, laid out as that server writes one."""

from support import write


def mdmem_note(folder, path, body, *, type="concept", parent="[]", reads=0, pinned="false", tags="[]"):
    name = path.rpartition("/")[2].removesuffix(".md")
    return write(
        folder,
        path,
        f"---\nid: {name}\ntype: {type}\nimportance: 0.8\npinned: {pinned}\ncreated: '2025-01-02'\n"
        f"updated: '2025-03-04T14:06:07.123456+09:00'\naccess_count: {reads}\nlast_access: '2025-03-05'\n"
        f"parent: {parent}\ntags: {tags}\n---\n{body}",
    )


def mdmem_store(folder):
    body = "# Garden\n\n## Plan\nWater at dawn.\n\n## Tools\nA hose.\n\n- [[soil]]\n"
    mdmem_note(folder, "projects/garden.md", body, type="project", reads=4, pinned="true", tags="\n- outdoors")
    mdmem_note(folder, "concepts/soil.md", "粘土質。See [[garden#Plan|the plan]] and [[pond]].\n", parent="\n- garden")
    mdmem_note(folder, "archive/pond.md", "Filled in.\n")
    write(
        folder,
        "index.md",
        "# Index\n\n- [[garden]] — Growing things `tags: outdoors`\n- [[pond]] (archived) — The old pond\n"
        "- [[soil]] — 土の性質\n",
    )
    write(
        folder,
        "archive/_manager_log.md",
        "# Log\n\n## 2025-01-02T03:04:05.000001+00:00 — create: garden\n- actor: cursor\n- rationale: a | new topic\n"
        "\n## 2025-02-02T03:04:05.000001+00:00 — link: garden, soil\n- actor: claude\n- rationale: they belong\n",
    )
    return folder
