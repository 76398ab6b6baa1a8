"""Formats that dagcheck knows but does not read. Each is refused by name, with a way in."""

import re

from dagcheck.errors import GraphError

_WRITE_IT = "Write its arrows as text, such as a -> b -> c."
_BY_NETWORKX = "Load it with networkx.{}, and pass the result to dagcheck or save it with write_graphml."
_BY_PGMPY = (
    "Load it with pgmpy's {}(path).get_model(), and pass that to dagcheck or save its edges as from,to."
)
XML_ROOT = r"\A\s*+(?=<)(?s:.{0,2000}?)<"

_BINARY = (
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP", "a picture", _WRITE_IT),
    (rb"%PDF-|%!PS", "a PDF or PostScript document", _WRITE_IT),
    (rb"PK\x03\x04|\xd0\xcf\x11\xe0", "a spreadsheet, document or archive", "Save the graph as text or CSV."),
    (rb"\x1f\x8b|RD[XA]\d\n", "compressed, or saved R data", "Unpack it, or print the graph in R."),
)
_TEXT = (
    (XML_ROOT + r"svg\b", "an SVG picture", "Give the text that it was drawn from."),
    (XML_ROOT + r"(mxfile|mxGraphModel)\b", "a draw.io diagram", _WRITE_IT),
    (XML_ROOT + r"smile\b", "GeNIe's XDSL", _BY_PGMPY.format("XDSLReader")),
    (XML_ROOT + r"BIF\b", "XMLBIF", _BY_PGMPY.format("XMLBIFReader")),
    (XML_ROOT + r"gexf\b", "GEXF", _BY_NETWORKX.format("read_gexf")),
    (r"\A\s*+<(\?xml|!DOCTYPE|!--|[\w:]++(>|\s++[\w:]++=))", "XML or HTML, but not GraphML", _WRITE_IT),
    (r"^[ \t]*+(network\b[^{\n>]*+\{|probability\s*+\()", "BIF", _BY_PGMPY.format("BIFReader")),
    (r"^[ \t]*+(net\s*+\{|potential\s*+\()", "Hugin's NET format", _BY_PGMPY.format("NETReader")),
    (r"^[ \t]*+bnet \w++ \{", "Netica's DNE format", _WRITE_IT),
    (r"\\(begin\{tikz|tikz\b|xymatrix|documentclass|(draw|node|path)\s*+[\[(])", "TikZ or LaTeX", _WRITE_IT),
    (r"(?i:^\*(vertices\s++\d|arcs\s*+$|edges\s*+$))", "Pajek's format", _BY_NETWORKX.format("read_pajek")),
    (r"^[ \t]*+@start[a-z]++", "PlantUML", _WRITE_IT),
    (r"\A\s*+\{\\rtf", "rich text (RTF)", "Save it as plain text."),
    (r'\A\s*+\{\s*+"cells"\s*+:', "a Jupyter notebook", "Give the text of the cell that has the graph."),
    (
        r"""\A\s*+(\w++\s*+=\s*+)?(\[\s*+)?\{\s*+("[^"]*+"|'[^']*+')\s*+:""",
        "JSON or a dictionary",
        "Save its edges as a CSV file with the columns from,to. Or load it in Python and pass the graph.",
    ),
    (
        r"^[ \t]*+((sequence|class|state|er|requirement)Diagram(-v2)?|gitGraph|quadrantChart|C4[A-Z]\w++"
        r"|[a-z]++-beta|(gantt|journey|mindmap|timeline|pie)(?=[ \t]*+\r?\n[ \t]| title))( title .*)?\s*?$",
        "a Mermaid diagram, but not a flowchart",
        "Start it with `flowchart LR`, and write each edge as a --> b.",
    ),
)


def refuse_binary(raw: bytes) -> None:
    for signature, name, way_in in _BINARY:
        if re.match(signature, raw, re.DOTALL):
            raise _refusal(name, f"{way_in} If this is the table, give the graph first, then the data.")


def refuse_foreign(text: str) -> None:
    for signature, name, way_in in _TEXT:
        if re.search(signature, text[:20_000], re.MULTILINE):
            raise _refusal(name, way_in)


def _refusal(name: str, way_in: str) -> GraphError:
    return GraphError(f"The graph is {name}, which dagcheck does not read. {way_in}")
