"""Users' Markdown, with `$maths$` and `$$equations$$`, as HTML that loads and runs nothing."""

import re
import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape
from mdit_py_plugins.dollarmath import dollarmath_plugin

from exactdp.render.maths import equation, math

# What Python makes of \alpha, \beta, \frac, \rho, \times and \vec in a string that is not raw.
_SWALLOWED = str.maketrans({"\a": r"\a", "\b": r"\b", "\f": r"\f", "\v": r"\v"})
_SWALLOWED_SPACE = re.compile(
    r"(?P<t>\t(?=au\b|o\b|frac\b)|(?:\t| +)(?=imes\b|heta\b|ext\{|ilde\b))|\r(?=ho\b|ight)"
)


def markdown(text: str) -> Markup:
    """Paragraphs, lists, tables and code. Raw HTML stays text, and a picture its description."""
    return Markup(_parser().render(with_backslashes(text)))


def markdown_line(text: str) -> Markup:
    """A title or a phrase, without a paragraph around it."""
    return Markup(_parser().renderInline(with_backslashes(text)))


def with_backslashes(text: str) -> str:
    """Give formulas back the backslashes that Python took for escapes."""
    return _SWALLOWED_SPACE.sub(lambda s: r"\t" if s["t"] else r"\r", text.translate(_SWALLOWED))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    # With these, "$5 to play and $10 to win" is about money.
    dollarmath_plugin(
        parser, allow_space=False, allow_digits=False, allow_labels=False, double_inline=True
    )
    for kind in ("math_inline", "math_inline_double", "math_block"):
        parser.add_render_rule(kind, _formula)
    parser.add_render_rule("image", lambda _, tokens, i, *rest: str(escape(tokens[i].content)))
    # A heading of the user's must not pass for a section of the report.
    fixed = {
        "heading_open": "<h4>",
        "heading_close": "</h4>",
        "table_open": '<div class="table own"><div class="scroll"><table>',
        "table_close": "</table></div></div>",
    }
    for kind, html in fixed.items():
        parser.add_render_rule(kind, lambda *_, html=html: html)
    return parser


def _formula(_: Any, tokens: Sequence[Token], i: int, *rest: Any) -> str:
    latex = tokens[i].content
    try:
        return str((math if tokens[i].type == "math_inline" else equation)(latex))
    except Exception:  # The typesetter fails in many ways on LaTeX that it does not know.
        warnings.warn(f"The formula ${latex}$ cannot be drawn, and stands as typed.", stacklevel=1)
        return f"<code>{escape(latex)}</code>"
