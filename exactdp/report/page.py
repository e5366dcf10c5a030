"""A report's findings as one HTML page."""

from exactdp.report.findings import Findings


def report_html(findings: Findings) -> str:
    """The page needs no other file.

    It has an advisor if `findings.advised` is set, and else no trace of one. The context may give
    the page's `lang` and the advisor's `skin`.
    """
    from exactdp.render.html import render_html
    from exactdp.render.language import Language
    from exactdp.report.advisor import advisor

    context = {"lang": "en", "skin": None, **findings.frame(), **findings.context}
    if findings.advised is not None:
        lang = Language(context["lang"]).code
        context["advisor"] = advisor(findings.advised, lang, context["skin"])
    known = {"stem": findings.stem, "parameters": findings.parameters, "answers": findings.answers}
    return render_html(findings.template, {**known, **context})
