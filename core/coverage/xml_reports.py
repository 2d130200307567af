"""Reads the XML of Cobertura and JaCoCo."""

import re
from collections import defaultdict
from typing import TYPE_CHECKING, NoReturn

from core.coverage.model import (
    CoveredFile,
    CutOffError,
    DamagedError,
    FunctionHit,
    OtherKindError,
)
from core.text import clipped

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


def read(text: str) -> tuple[str, list[CoveredFile]]:
    root = _parse(text)
    if root.tag == "report":
        return "JaCoCo", [file for package in root.iter("package") for file in _jacoco(package)]
    if root.tag == "coverage" and root.find("project") is not None:
        raise OtherKindError("a Clover report")
    if root.tag == "coverage":
        return "Cobertura", _cobertura(root)
    if root.tag in ("testsuite", "testsuites"):
        raise OtherKindError("a report of test results, which holds no coverage")
    raise OtherKindError("XML that holds no coverage")


def _parse(text: str) -> "Element":
    """Expat fetches no DTD unless it is given a handler that does."""
    from xml.etree.ElementTree import TreeBuilder  # late, as few commands read such a file
    from xml.parsers import expat

    def refuse(*_: object) -> NoReturn:
        raise DamagedError("it declares XML entities, which no coverage tool does")

    builder = TreeBuilder()
    parser = expat.ParserCreate("utf-8")  # whatever it declares, it has been decoded
    parser.buffer_text = True
    parser.StartElementHandler = builder.start
    parser.EndElementHandler = builder.end
    parser.CharacterDataHandler = builder.data
    parser.EntityDeclHandler = refuse
    try:
        parser.Parse(text.encode(errors="replace"), False)
    except expat.ExpatError as error:
        raise DamagedError(str(error)) from None
    try:
        parser.Parse(b"", True)
    except expat.ExpatError:
        raise CutOffError from None
    return builder.close()


def _cobertura(root: "Element") -> list[CoveredFile]:
    sources = [it.text.strip() for it in root.iterfind("sources/source") if it.text]
    files: dict[str, CoveredFile] = {}
    for class_ in root.iter("class"):
        path = _attribute(class_, "filename")
        # Among several sources, nothing says which one a file is in.
        if len(sources) == 1 and sources[0] and not re.match(r"[/\\]|\w:", path):
            path = f"{sources[0]}/{path}"
        file = files.setdefault(path, CoveredFile(path))
        for line in class_.iterfind("lines/line"):
            if _number(line, "hits") > 0:
                file.spans.append((_number(line, "number"), _number(line, "number")))
        for method in class_.iterfind("methods/method"):
            lines = method.findall("lines/line")
            if lines and not path.endswith(".py") and not _is_local(class_):
                first = min(_number(line, "number") for line in lines)
                ran = any(_number(line, "hits") > 0 for line in lines)
                file.functions.append(FunctionHit(method.get("name", ""), first, ran))
    return list(files.values())


def _jacoco(package: "Element") -> list[CoveredFile]:
    functions = defaultdict(list)
    for class_ in package.iterfind("class"):
        for method in class_.iterfind("method[@line]") if not _is_local(class_) else ():
            ran = any(_number(counter, "covered") > 0 for counter in method.iterfind("counter"))
            hit = FunctionHit(_attribute(method, "name"), _number(method, "line"), ran)
            functions[class_.get("sourcefilename")].append(hit)
    files = []
    for source in package.iterfind("sourcefile"):
        name = _attribute(source, "name")
        lines = [_number(it, "nr") for it in source.iterfind("line[@ci]") if _number(it, "ci") > 0]
        path = f"{_attribute(package, 'name')}/{name}".lstrip("/")
        files.append(CoveredFile(path, [(line, line) for line in lines], functions[name]))
    return files


def _is_local(class_: "Element") -> bool:
    """As `Cart$1`, whose methods must not be taken for their namesakes in `Cart`."""
    return re.search(r"\$\d", class_.get("name", "")) is not None


def _attribute(element: "Element", name: str) -> str:
    if (value := element.get(name)) is None:
        raise DamagedError(f"a <{element.tag}> has no {name}")
    return value


def _number(element: "Element", name: str) -> int:
    value = _attribute(element, name)
    try:
        return int(float(value))
    except (ValueError, OverflowError):
        raise DamagedError(f"a <{element.tag}> has {name}=“{clipped(value, 30)}”") from None
