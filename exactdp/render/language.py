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
}
# Tables, charts and pieces come with words of their own, which are translated once they are made.
_FRENCH_PHRASES = [
    (
        r"^The strategy is proven optimal for every (\S+) in .*",
        r"La stratégie est démontrée optimale pour tout \1 de chaque morceau : l’isolation exacte "
        "des racines montre qu’aucune autre action ne l’y dépasse.",
    ),
    (
        "^At a rational point inside .*",
        "En un point rationnel de chaque morceau, solve donne la même valeur en tout état.",
    ),
    ("^ is a root of $", " est racine de "),
    ("^a polynomial of degree", "un polynôme de degré"),
    ("^a rational function of degree", "une fraction rationnelle de degré"),
    ("^a constant$", "une constante"),
    (r"^and (?=\d)", "et "),
    ("^the formula changes$", "la formule change"),
    ("^only a decision changes$", "seule une décision change"),
    ("^optimal value$", "valeur optimale"),
    ("^value$", "valeur"),
    ("^best action$", "meilleure action"),
    ("^=: a tie$", "= : ex æquo"),
    ("^no choice$", "pas de choix"),
    ("^cannot be reached$", "inaccessible"),
    ("^The best actions at", "Les meilleures actions à l’étape"),
    ("^The best actions in the long run at", "Les meilleures actions à long terme à l’étape"),
    ("^The value at", "La valeur à l’étape"),
    ("^The bias at", "Le biais à l’étape"),
    (", for any (.*) that play can reach", r", pour toute valeur accessible de \1"),
    (" with a choice", " qui laisse un choix"),
    (" with ", " avec "),
    ("The gain from the start is", "Le gain depuis l’état initial vaut"),
    (r"(?<=[ (])about (?=[-\d])", "environ "),
    (r"\(exactly ", "(exactement "),
    ("^Play cannot reach the cells in grey.*", "Les cases en gris italique sont inaccessibles."),
    (r"^A dash (\S+) marks a position with no choice", r"Un tiret \1 marque un état sans choix"),
    ("^Actions that share a cell tie.*", "Les actions d’une même case se valent exactement."),
    (r"^A \+ stands for further actions that tie", "Un + signale d’autres actions ex æquo"),
    (r"^These are (\S+) of (\S+) maps", r"Ce sont \1 cartes sur \2"),
    (r"^These are (\S+) of (\S+) curves", r"Ce sont \1 courbes sur \2"),
    (" is ", " signifie "),
    (" and ", " et "),
    (" or ", " ou "),
    (r"(?<=\d) to (?=[−\d])", " à "),
    (r"(?<=\d) more$", " autres"),
]


class Language:
    """For a tag such as `fr` or `fr-CA`. A language without words of its own gets the English."""

    def __init__(self, tag: str = "en") -> None:
        self.is_french = tag.lower().partition("-")[0] == "fr"
        self.code = "fr" if self.is_french else "en"

    def __call__(self, english: str, **fields: object) -> Markup:
        """Our own words, with the fields filled in."""
        words = _FRENCH.get(english, english) if self.is_french else english
        return Markup(re.sub(" (?=[:%])", "&nbsp;", words)).format(**fields)

    def count(self, number: int) -> str:
        return f"{number:,}".replace(",", "\N{NO-BREAK SPACE}" if self.is_french else ",")

    def reworded(self, english: str) -> str:
        for pattern, french in _FRENCH_PHRASES if self.is_french else []:
            english = re.sub(pattern, french, english)
        return english

    def notes(self, english: tuple[str, ...]) -> list[str]:
        """Why checks were left out. The reasons are the solvers' messages, which are in English."""
        if self.is_french and english:
            return [self("A check could not be made: the JSON file says why.")]
        return list(english)
