"""Who made a step, or set a value. Any other author is a model or an outside agent, by name."""

PERSON = "person"
OFFLINE = "offline"
EXPERIMENT = "experiment"  # of the sub-issues and edges that one brings
AS_PAPER = ", as in the paper"  # follows the name of a model that keeps to the paper's method


def outside_agent(client: str) -> str:
    """The prefix keeps a client from passing for the person, or for a reasoner."""
    return f"agent: {' '.join(client.split())[:40] or 'unnamed'}"
