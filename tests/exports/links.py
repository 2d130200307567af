"""An exploration in which some links are known, whatever today's reasoners and questions do."""

import json
from itertools import cycle

from service.exports import Format, export
from service.exports.archive import import_json
from tests.support import SHOP

ODD_VALUE = """rows['a|b'] = "<img src=x onerror=alert(1)> `x` #1; %% --> ]\""""


def with_known_links(workspace, demo, values):
    """A model's run, with every other edge observed, or tested where the value is None."""
    recorded = import_json(workspace, (SHOP.parent / f"{demo}-steps.json").read_bytes(), demo)
    archive = json.loads(export(recorded, Format.JSON))
    edges = archive["steps"][-1]["step"]["change"]["cig"]["edges"]
    for edge, value in zip(edges[::2], cycle(values)):
        edge |= {"basis": "tested"} if value is None else {"basis": "observed", "value": value}
    return import_json(workspace, json.dumps(archive).encode(), demo)
