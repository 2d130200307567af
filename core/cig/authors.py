"""Who made a step, or set a value. Any other author is a model or an outside agent, by name."""

PERSON = "person"
OFFLINE = "offline"


def outside_agent(client: str) -> str:
    """The prefix keeps a client from passing for the person, or for a reasoner."""
    return f"agent: {' '.join(client.split())[:40] or 'unnamed'}"
