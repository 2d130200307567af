"""Who made a step, or set a value. Any other author is a model or an outside agent, by name."""

PERSON = "person"
OFFLINE = "offline"
