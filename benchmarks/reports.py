"""The reports: their computing, and beside it WeasyPrint's layout of the finished pages."""

from collections.abc import Callable
from importlib import import_module

from exactdp.render.pdf import load_weasyprint, render_pdf
from exactdp.report.findings import Findings
from exactdp.report.page import report_html
from exactdp.studies import dice_trading, shut_the_box


def _studies(turns: int) -> list[Findings]:
    return [dice_trading.study(turns=turns), shut_the_box.study()]


class Studies:
    def __init__(self) -> None:
        # The studies import these late, and no solver's imports count.
        for module in (
            "exactdp.studies.dice_trading.questions",
            "scipy.sparse.csgraph",
            "scipy.special",
        ):
            import_module(module)

    def reports(self, turns: int) -> None:
        _studies(turns)

    def sheet(self, turns: int) -> None:
        dice_trading.study(turns=turns)


class Layout:
    def reports(self, turns: int) -> Callable[[], None]:
        pages = [report_html(findings) for findings in _studies(turns)]
        load_weasyprint()

        def lay_out() -> None:
            for page in pages:
                render_pdf(page)

        return lay_out
