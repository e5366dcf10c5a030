"""A page's fixed words. They are written in English where they are used, and here in French."""

import re

from markupsafe import Markup

_FRENCH = {
    # The frame.
    "↑ Contents": "↑ Sommaire",
    "Scroll sideways for more →": "Faites défiler pour la suite →",
    "Answers and contents": "Réponses et sommaire",
    "Answer key": "Corrigé",
    "Answer": "Réponse",
    "Table": "Tableau",
    "Check": "Vérification",
    "Checks": "Vérifications",
    "Appendix: long fractions": "Annexe : longues fractions",
    "These exact values are too long for the text, where a decimal stands for each.": (
        "Ces valeurs exactes sont trop longues pour le texte, qui en donne une valeur approchée."
    ),
    "exactly": "exactement",
    "a number of {count}&nbsp;digits": "un nombre de {count}&nbsp;chiffres",
    "a fraction of {count}&nbsp;digits": "une fraction de {count}&nbsp;chiffres",
    # Answers.
    "Optimal value:": "Valeur optimale :",
    "Value for the first player:": "Valeur pour le premier joueur :",
    "Value of the strategy:": "Valeur de la stratégie :",
    "Value that the strategy guarantees:": "Valeur garantie par la stratégie :",
    "Best average a turn:": "Meilleure moyenne par tour :",
    "Simulated mean:": "Moyenne simulée :",
    "Mean:": "Espérance :",
    "{mean}, with variance {variance}": "{mean}, de variance {variance}",
    "{mean}, with the 95% interval {interval}": "{mean}, d’intervalle à 95 % {interval}",
    "proven to lie between {low} and {high}": "encadrée avec certitude par {low} et {high}",
    "The law, and its mean.": "La loi, et son espérance.",
    "The exact law.": "La loi exacte.",
    "The {count} likeliest of {total} outcomes.": (
        "Les {count} issues les plus probables sur {total}."
    ),
    "The first {count} of {total} cells.": "Les {count} premières cases sur {total}.",
    "The JSON file has them all.": "Le fichier JSON les contient toutes.",
    "The optimal value against {x}.": "La valeur optimale en fonction de {x}.",
    "a function of {x}, ": "une fonction de {x}, ",
    "in {count} pieces": "en {count} morceaux",
    "in one piece": "en un seul morceau",
    "Where the best action changes.": "Où la meilleure action change.",
    "These are {count} of {total} changes.": "Ce sont {count} changements sur {total}.",
    "position": "état",
    "below": "en deçà",
    "above": "au-delà",
    "{y} against {x}.": "{y} en fonction de {x}.",
    "outcome": "issue",
    "probability": "probabilité",
    "chance of at most": "fonction de répartition",
    "mean": "espérance",
    # How an answer was checked.
    "the optimal value": "la valeur optimale",
    "the value": "la valeur",
    "A separate floating-point solver finds {subject} with no error at all.": (
        "Un solveur indépendant, en flottants, retrouve {subject} sans aucune erreur."
    ),
    "A separate floating-point solver finds {subject} with an error of {gap}, within its proven "
    "bound of {bound}.": (
        "Un solveur indépendant, en flottants, retrouve {subject} à {gap} près, sous sa borne "
        "d’erreur démontrée de {bound}."
    ),
    "The Bellman equations hold exactly at every position.": (
        "Les équations de Bellman sont exactement vérifiées en tout état."
    ),
    "The 95% interval from {runs} simulated games, {interval}, {verdict}.": (
        "L’intervalle à 95 % tiré de {runs} simulations, {interval}, {verdict}."
    ),
    "contains the exact value": "contient la valeur exacte",
    "misses the exact value, as about one in twenty does": (
        "manque la valeur exacte, comme cela arrive environ une fois sur vingt"
    ),
    "The exact value of the same strategy is {value}.": (
        "La valeur exacte de la même stratégie est {value}."
    ),
    "The equations of the gain and the bias hold exactly at every position.": (
        "Les équations du gain et du biais sont exactement vérifiées en tout état."
    ),
    "A separate floating-point solver agrees with these bounds.": (
        "Un solveur indépendant, en flottants, confirme cet encadrement."
    ),
    "No other method reaches this horizon. At {turns} turns, a separate floating-point solver "
    "agrees with the bounds that the same method gives.": (
        "Aucune autre méthode n’atteint cet horizon. À {turns} tours, un solveur indépendant, en "
        "flottants, confirme l’encadrement que donne la même méthode."
    ),
    "A check could not be made: the JSON file says why.": (
        "Une vérification n’a pas pu être faite : le fichier JSON dit pourquoi."
    ),
    # The table of checks.
    "The checks share no solver code with the exact method. A floating-point solver proves a "
    "bound on its own error, and must come that close to each exact value.": (
        "Les vérifications ne partagent aucun solveur avec la méthode exacte. Un solveur en "
        "flottants démontre une borne sur sa propre erreur, et doit approcher d’autant chaque "
        "valeur exacte."
    ),
    "For best play, the Bellman equations are also tested in fractions, at every position that "
    "can be reached.": (
        "Pour un jeu optimal, les équations de Bellman sont aussi testées en fractions, en tout "
        "état accessible."
    ),
    "Had a check failed, this report would not have been written.": (
        "En cas d’échec, ce document n’aurait pas été produit."
    ),
    "Each interval comes from {runs} simulated games.": (
        "Chaque intervalle est tiré de {runs} simulations."
    ),
    "About one 95% interval in twenty misses by chance.": (
        "Environ un intervalle à 95 % sur vingt manque la valeur par hasard."
    ),
    "exact, rounded": "valeur arrondie",
    "float error": "erreur en flottants",
    "proven bound": "borne démontrée",
    "Bellman equations": "équations de Bellman",
    "95% interval": "intervalle à 95 %",
    "hold": "vérifiées",
    "missed": "manqué",
    "both": "les deux",
    "all {total}": "les {whole}",
    "{count} of the {total}": "{part} des {whole}",
    "Floating point confirms {values} values": "Les flottants confirment {values} valeurs",
    ", and {share} simulated intervals contain the exact value": (
        ", et {share} intervalles simulés contiennent la valeur exacte"
    ),
    ", and {share} simulated intervals contains the exact value": (
        ", et {share} intervalles simulés contient la valeur exacte"
    ),
    ", and the one simulated interval {verdict}": ", et le seul intervalle simulé {verdict}",
    # Lists.
    "and": "et",
    "or": "ou",
    "{first} to {last}": "{first} à {last}",
    "{count} more": "{count} autres",
    # Tables and maps.
    "value": "valeur",
    "best action": "meilleure action",
    "=: a tie": "= : ex æquo",
    "no choice": "pas de choix",
    "cannot be reached": "inaccessible",
    "The best actions at {place}": "Les meilleures actions en {place}",
    "The best actions in the long run at {place}": "Les meilleures actions à long terme en {place}",
    "The value at {place}": "La valeur en {place}",
    "The value for the player to move at {place}": "La valeur pour le joueur au trait en {place}",
    "The bias at {place}": "Le biais en {place}",
    "{rule} with {settings}": "{rule} avec {settings}",
    ", for any {fields} that play can reach": ", pour toute valeur accessible de {fields}",
    " with a choice": " qui laisse un choix",
    "The gain from the start is {gain}.": "Le gain depuis l’état initial vaut {gain}.",
    "{mark} is {action}": "{mark} signifie {action}",
    "Play cannot reach the cells in grey italics from the start.": (
        "Les cases en gris italique sont inaccessibles."
    ),
    "A dash ({dash}) marks a position with no choice.": (
        "Un tiret ({dash}) marque un état sans choix."
    ),
    "Actions that share a cell tie: they are worth exactly the same.": (
        "Les actions d’une même case se valent exactement."
    ),
    "A + stands for further actions that tie.": "Un + signale d’autres actions ex æquo.",
    "These are {count} of {total} maps.": "Ce sont {count} cartes sur {total}.",
    "These are {count} of {total} curves.": "Ce sont {count} courbes sur {total}.",
    # A value in pieces.
    "optimal value": "valeur optimale",
    "the formula changes": "la formule change",
    "only a decision changes": "seule une décision change",
    "is a root of": "est racine de",
    "a constant": "une constante",
    "a polynomial of degree {degree}": "un polynôme de degré {degree}",
    "a rational function of degree {degree}": "une fraction rationnelle de degré {degree}",
    "and {count} more": "et {count} autres",
    "each piece": "chaque morceau",
    "the range": "l’intervalle",
    "The strategy is proven optimal for every {x} in {each}: by exact root isolation, no other "
    "action overtakes it there.": (
        "La stratégie est démontrée optimale pour tout {x} de {each} : l’isolation exacte des "
        "racines montre qu’aucune autre action ne l’y dépasse."
    ),
    "At a rational point inside {each}, solve gives the same value at every position.": (
        "En un point rationnel de {each}, solve donne la même valeur en tout état."
    ),
}


class Language:
    """For a tag such as `fr` or `fr-CA`. A language without words of its own gets the English."""

    def __init__(self, tag: str = "en") -> None:
        self.spoken = tag.lower().partition("-")[0]
        self.is_french = self.spoken == "fr"
        self.code = "fr" if self.is_french else "en"  # Of the fixed words.

    def __call__(self, english: str, **fields: object) -> Markup:
        """Our own words as HTML. What fills the fields is never translated: it may be a user's."""
        return Markup(re.sub(" (?=[:%])", "&nbsp;", self._words(english))).format(**fields)

    def text(self, english: str, **fields: object) -> str:
        """The same, as plain text."""
        return self._words(english).format(**fields)

    def _words(self, english: str) -> str:
        return _FRENCH.get(english, english) if self.is_french else english

    def count(self, number: int) -> str:
        return f"{number:,}".replace(",", "\N{NO-BREAK SPACE}" if self.is_french else ",")

    def notes(self, english: tuple[str, ...]) -> list[str]:
        """Why checks were left out. The reasons are the solvers' messages, which are in English."""
        if self.is_french and english:
            return [self("A check could not be made: the JSON file says why.")]
        return list(english)


ENGLISH = Language()
LANGUAGES = ENGLISH, Language("fr")
