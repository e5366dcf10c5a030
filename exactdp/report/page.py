"""A report's findings as one HTML page."""

from exactdp.report.findings import Findings


def report_html(findings: Findings) -> str:
    """The page needs no other file."""
    from exactdp.render.html import render_html

    known = {"stem": findings.stem, "parameters": findings.parameters, "answers": findings.answers}
    return render_html(findings.template, {**known, **findings.context})
