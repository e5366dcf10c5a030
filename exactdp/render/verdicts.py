"""How checks came out, in words. A check is an `exactdp.analysis.checks.Check`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup

from exactdp.render.language import Language
from exactdp.render.numbers import interval, scientific
from exactdp.render.words import listing, spelled


@dataclass(frozen=True)
class Verdicts:
    say: Language

    def interval(self, check: Any) -> Markup:
        return interval(check.simulation.low, check.simulation.high)

    def sentences(self, check: Any, subject: str = "the optimal value") -> Markup:
        """One check in full."""
        say, found = self.say, list[str]()
        if check.floats and check.gap:
            found.append(
                say(
                    "A separate floating-point solver finds {subject} with an error of {gap}, "
                    "within its proven bound of {bound}.",
                    subject=say(subject),
                    gap=scientific(check.gap),
                    bound=scientific(check.floats.error_bound),
                )
            )
        elif check.floats:
            words = "A separate floating-point solver finds {subject} with no error at all."
            found.append(say(words, subject=say(subject)))
        if check.verified:
            found.append(say("The Bellman equations hold exactly at every position."))
        if check.simulation:
            found.append(
                say(
                    "The 95% interval from {runs} simulated games, {interval}, {verdict}.",
                    runs=say.count(check.runs),
                    interval=self.interval(check),
                    verdict=self._verdict(check),
                )
            )
        return Markup(" ").join([*found, *say.notes(check.notes)])

    def summary(self, checks: Sequence[Any]) -> Markup:
        """Several checks in a sentence."""
        if len(checks) == 1:
            return _briefly(checks[0])
        say, simulated = self.say, [check for check in checks if check.simulation]
        values = self.share(sum(bool(check.floats) for check in checks), len(checks))
        covered = sum(check.covered for check in simulated)
        share, rest = self.share(covered, len(simulated)), Markup()
        if len(simulated) == 1:
            verdict = self._verdict(simulated[0])
            rest = say(", and the one simulated interval {verdict}", verdict=verdict)
        elif covered > 1:
            rest = say(", and {share} simulated intervals contain the exact value", share=share)
        elif simulated:
            rest = say(", and {share} simulated intervals contains the exact value", share=share)
        return say("Floating point confirms {values} values", values=values) + rest + "."

    def method(self, checks: Sequence[Any]) -> Markup:
        """What the columns of the table of checks mean."""
        runs = {check.runs for check in checks if check.simulation}
        needed = {
            "The checks share no solver code with the exact method. A floating-point solver proves "
            "a bound on its own error, and must come that close to each exact value.": True,
            "For best play, the Bellman equations are also tested in fractions, at every position "
            "that can be reached.": any(check.verified for check in checks),
            "Had a check failed, this report would not have been written.": True,
            "Each interval comes from {runs} simulated games.": len(runs) == 1,
            "About one 95% interval in twenty misses by chance.": bool(runs),
        }
        count = self.say.count(max(runs, default=0))
        return Markup(" ").join(self.say(words, runs=count) for words in needed if needed[words])

    def share(self, part: int, whole: int) -> Markup:
        """`all three`, `both`, `two of the three`."""
        words = "{count} of the {total}" if part < whole else "all {total}" if whole > 2 else "both"
        count = spelled(part) if part else "none"
        return self.say(words, count=count, total=spelled(whole), part=part, whole=whole)

    def _verdict(self, check: Any) -> Markup:
        misses = "misses the exact value, as about one in twenty does"
        return self.say("contains the exact value" if check.covered else misses)


def _briefly(check: Any) -> Markup:
    """In English only: a sheet sums up no single check."""
    missed = bool(check.simulation and not check.covered)
    methods = {
        "floating point": check.floats,
        "the Bellman equations": check.verified,
        "simulation": check.simulation and not missed,
    }
    passed = listing(name for name, has_passed in methods.items() if has_passed)
    lead = f"Confirmed by {passed}" if passed else "No independent check confirms the value"
    return Markup(f"{lead}{'; the simulated 95% interval misses, as one in twenty does' * missed}.")
