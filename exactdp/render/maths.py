r"""Formulas: as text where they are simple, or else as SVG, which browsers and the PDF draw alike.

In a template, `\( ... \)` is a formula in the line and `\[ ... \]` one on its own. The marks are
read in the template's source only, so a user's text is never taken for LaTeX.
"""

import re
from functools import cache
from xml.etree.ElementTree import tostring

from jinja2.ext import Extension
from markupsafe import Markup, escape
from ziamath.config import config
from ziamath.zmath import Latex

from exactdp.render.colours import INK
from exactdp.render.embedding import data_uri

_SIZE = 24
_EM = _SIZE / 0.96  # The formulas' font runs a little larger than the text's.
_MARKED = re.compile(
    r"(?<!\\)\\\((?P<math>.+?)\\\)(?P<stop>[.,;:]?)|(?<!\\)\\\[(?P<equation>.+?)\\\]", re.DOTALL
)
# LaTeX that ziamath draws badly, and what it draws well.
_REPAIRS = [
    (r"([=<>]|\\leq?|\\geq?|\\approx)\s*-", r"\1 {-}"),
    (r"\\operatorname\*?\{arg\\?,?\s*(max|min)\}", r"\\text{arg}\\\1"),
    (r"\\operatorname\*?\{", r"\\text{"),
    (r"\\mathbb\{1\}", r"\\mathbf{1}"),
    (r"\\(max|min)_(\{(?:[^{}]|\{[^{}]*\})*\}|\w)", r"\\;\\,\\\1_\2\\;"),
    (r"(?<!\\), ", r"\\text{,}\\,"),
    (r"\\setminus\b", r"\\,\\setminus\\,"),
]
# All the LaTeX that is set as text, beside letters, figures and scripts.
_CHARACTERS = {
    r"\,": "\N{THIN SPACE}",
    r"\ldots": "…",
    r"\leq": "≤",
    r"\geq": "≥",
    r"\gamma": "\N{GREEK SMALL LETTER GAMMA}",
    r"\mathbb{E}": "\N{MATHEMATICAL DOUBLE-STRUCK CAPITAL E}",
    "-": "−",
    "'": "\N{PRIME}",
}


def math(latex: str) -> Markup:
    """A formula in the line. As text, it keeps the spaces that it was written with."""
    latex = " ".join(str(latex).split())
    return _text(latex) or _picture(latex, inline=True)


def equation(latex: str) -> Markup:
    """A formula on a line of its own."""
    picture = _picture(" ".join(str(latex).split()), inline=False)
    return Markup('<span class="equation">{}</span>').format(picture)


class FormulaMarks(Extension):
    """Rewrites the marks around formulas as calls of `math` and `equation`."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        return _MARKED.sub(_as_filter, source) if name and name.endswith(".html.j2") else source


def _as_filter(found: re.Match[str]) -> str:
    kind = "math" if found["math"] else "equation"
    body = "{% autoescape false %} " + found[kind] + " {% endautoescape %}"
    call = "{% filter " + kind + " %}" + body + "{% endfilter %}"
    # A browser would otherwise start a line with the comma that follows a picture.
    return f'<span class="nowrap">{call}{found["stop"]}</span>' if found["stop"] else call


def _text(latex: str) -> Markup | None:
    for command, character in _CHARACTERS.items():
        latex = latex.replace(command, character)
    text = re.sub(r"[A-Za-z\N{GREEK SMALL LETTER GAMMA}]+|[<>&]", _italic_or_escaped, latex)
    for mark, tag in (("_", "sub"), (r"\^", "sup")):
        script = rf"{mark}(?:\{{([^{{}}]*)\}}|(<i>.</i>|\d))"
        text = re.sub(script, rf"<{tag}>\1\2</{tag}>", text)
    return None if re.search(r"[\\{}_^]", text) else Markup(f'<span class="nowrap">{text}</span>')


def _italic_or_escaped(found: re.Match[str]) -> str:
    return f"<i>{found[0]}</i>" if found[0].isalpha() else escape(found[0])


@cache
def _picture(latex: str, inline: bool) -> Markup:
    config.svg2 = False  # Plain paths, which WeasyPrint draws faster than symbols.
    config.precision = 2
    source = latex
    for pattern, replacement in _REPAIRS:
        source = re.sub(pattern, replacement, source)
    formula = Latex(source, size=_SIZE, inline=inline, color=INK, margin=0.5)
    # ziamath would print an unknown command as text.
    if unknown := re.search(r"\\[A-Za-z]+", "".join(formula.mathml.itertext())):
        raise ValueError(f"The LaTeX command {unknown[0]} cannot be drawn, in: {latex}")
    drawing = formula.svgxml()
    _, top, width, height = (float(x) / _EM for x in drawing.attrib["viewBox"].split())
    # On a narrow screen an equation shrinks as far as --least, and then scrolls.
    style = f"width:{width:.3f}em;vertical-align:{-top - height:.3f}em;--least:{0.6 * width:.1f}em"
    address = data_uri("image/svg+xml", tostring(drawing))
    return Markup('<img class="math" alt="{}" style="{}" src="{}">').format(latex, style, address)
