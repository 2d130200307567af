"""Views of a graph for tests that state whole sets, so that a wrong edge fails them too."""


def short(id_):
    return id_.rpartition("::")[2]


def outline(rdfs):
    """Each definition's type and lines."""
    return {
        short(vertex.id): " ".join([vertex.type, *(f"{a}-{b}" for a, b in vertex.spans)])
        for vertex in rdfs.vertices()
        if "::" in vertex.id
    }


def uses(rdfs, certain=True, of=None):
    """What each user uses; with `of`, only what has that vertex type."""
    found = {}
    for edge in rdfs.edges():
        if (
            edge.type == "UsedBy"
            and edge.certain is certain
            and of in (None, rdfs[edge.source].type)
        ):
            found.setdefault(short(edge.target), set()).add(short(edge.source))
    return found


def pairs(rdfs, type_, name=short):
    return {(name(edge.source), name(edge.target)) for edge in rdfs.edges() if edge.type == type_}
