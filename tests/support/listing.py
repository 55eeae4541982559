"""Small flows for the list."""

from tests.harness.data import as_lines, simple_chain


def export_of(sizes, model="lab"):
    """Flow N has a request of the Nth size, and ran N minutes after noon."""
    return as_lines(
        {
            "id": number,
            "flow_id": number,
            "type": "pentester",
            "model": model,
            "created_at": f"2026-03-01T{12 + number // 60}:{number % 60:02}:00Z",
            "chain": simple_chain("open", human="port 80 " * (size // 8)),
        }
        for number, size in enumerate(sizes, 1)
    )
