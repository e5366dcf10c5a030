"""Every fixed word of the advisor, in English and in French. Braces are filled in by the page."""

_LANGUAGES = ("en", "fr")
_PAIRS = {
    "point": (".", ","),
    "group": (",", "\N{NO-BREAK SPACE}"),
    # Around the panel.
    "title": ("Advisor", "Conseiller"),
    "invitation": ("Play with the advisor", "Jouer avec le conseiller"),
    "about": (
        "Say what chance gave, or let the page throw. A value assumes best play from there on. "
        "Every step can be undone, and this browser keeps the game.",
        "Indiquez ce que le hasard a donné, ou laissez la page tirer. Une valeur suppose un jeu "
        "optimal ensuite. Tout coup peut être annulé, et ce navigateur garde la partie.",
    ),
    "discounted": (
        "Values are discounted to the present turn, and totals to the turn in which play began.",
        "Les valeurs sont actualisées au tour présent, et les totaux au tour où le jeu a commencé.",
    ),
    "circles": (
        "Where best actions tie, some may only go round in circles. The first one listed is safe.",
        "Parmi des actions ex æquo, certaines peuvent tourner en rond. La première est sûre.",
    ),
    "partial": (
        "This game is too large for one page: the advisor covers the {count} positions nearest "
        "the start.",
        "Ce jeu est trop grand pour une page : le conseiller couvre les {count} positions les "
        "plus proches du départ.",
    ),
    "no_script": ("The advisor needs JavaScript.", "Le conseiller a besoin de JavaScript."),
    # Buttons.
    "play": ("Play", "Jouer"),
    "record": ("Record", "Coups"),
    "look_up": ("Look up", "Chercher"),
    "restart": ("New game", "Rejouer"),
    "undo": ("Undo", "Annuler"),
    "redo": ("Redo", "Rétablir"),
    "throw": ("Throw for me", "Tirer pour moi"),
    "play_best": ("Play the best", "Jouer au mieux"),
    "go_on": ("Go on", "Continuer"),
    # Where play stands.
    "clock": ("t = {t}, turns left: {left}", "t = {t}, tours restants : {left}"),
    "name": ("{name}", "{name}"),  # The rule and its fields.
    "opening": ("before the first turn", "avant le premier tour"),
    "so_far": ("so far: {total}", "cumul : {total}"),
    "value": ("Value from here", "Valeur à partir d’ici"),
    "value_low": ("Value from here (lower is better)", "Valeur à partir d’ici (à minimiser)"),
    "rule": ("{about}", "{about}"),  # The rule's docstring.
    "no_total": ("no total exists", "pas de total"),
    # What to do next.
    "chance": ("What did chance give?", "Qu’a donné le hasard ?"),
    "choice": ("Choose an action.", "Choisissez une action."),
    "move": ("There is nothing to decide here.", "Il n’y a rien à décider ici."),
    "over": ("Play has ended. The total is {total}.", "Le jeu est fini. Le total est {total}."),
    "beyond": (
        "The advisor covers only the part nearest the start, and that ends here.",
        "Le conseiller ne couvre que le début du jeu, qui s’arrête ici.",
    ),
    "what_next": (
        "Undo takes the last step back, and New game starts again.",
        "Annuler reprend le dernier coup, et Rejouer recommence.",
    ),
    "narrow": ("part {number} of the outcome", "composante {number} du tirage"),
    "best": ("best", "optimal"),
    "tie": ("best (tie)", "optimal (ex æquo)"),
    "loses": ("loses {loss}", "perd {loss}"),
    "loses_low": ("costs {loss} more", "coûte {loss} de plus"),
    "pays": ("reward {reward}", "gain {reward}"),
    "then": ("then {name}", "puis {name}"),
    "ends": ("play ends", "fin du jeu"),
    # The record.
    "last": ("Last: {steps}", "Dernier coup : {steps}"),
    "gave": ("Chance gave {label}", "Le hasard a donné {label}"),
    "played": ("Played {label}", "Joué : {label}"),
    "went_on": ("Went on", "Suite du jeu"),
    "took_side": ("Changed sides", "Changement de camp"),
    "restarted": ("New game. Undo brings the last one back.", "Nouvelle partie (annulable)."),
    "jumped": ("Looked up a position", "Position cherchée"),
    "no_steps": ("No step has been taken yet.", "Aucun coup n’a encore été joué."),
    # Two players. A value belongs to the player whose move it is.
    "about_sides": (
        "Take a side, and the solver plays the other, with throws of its own. Values and fields "
        "are those of the player to move.",
        "Prenez un camp : le solveur joue l’autre, avec ses propres tirages. Valeurs et champs "
        "sont ceux du joueur au trait.",
    ),
    "sides": ("Your side", "Votre camp"),
    "side_both": ("You play both sides", "Vous jouez les deux camps"),
    "side_first": ("Play the solver, going first", "Contre le solveur, en premier"),
    "side_second": ("Play the solver, going second", "Contre le solveur, en second"),
    "who_first": ("First player: {steps}", "Premier joueur : {steps}"),
    "who_second": ("Second player: {steps}", "Second joueur : {steps}"),
    "who_you": ("You: {steps}", "Vous : {steps}"),
    "who_solver": ("Solver: {steps}", "Solveur : {steps}"),
    "move_first": ("First player’s move", "Au premier joueur"),
    "move_second": ("Second player’s move", "Au second joueur"),
    "move_you": ("Your move", "À vous"),
    "move_solver": ("The solver’s move", "Au solveur"),
    "value_for_two": ("Value for the player to move", "Valeur pour le joueur au trait"),
    "value_for_two_low": (
        "Value for the player to move (lower is better)",
        "Valeur pour le joueur au trait (à minimiser)",
    ),
    "value_to_win": ("Chance that the player to move wins", "Chance de gagner du joueur au trait"),
    "over_for_two": ("Play has ended. {result} in all.", "Le jeu est fini. {result} au total."),
    "over_to_win": ("{winner}", "{winner}"),
    "wins_first": ("The first player has won.", "Le premier joueur a gagné."),
    "wins_second": ("The second player has won.", "Le second joueur a gagné."),
    "wins_you": ("You have won.", "Vous avez gagné."),
    "wins_solver": ("The solver has won.", "Le solveur a gagné."),
    # Looking up.
    "any": ("any", "tous"),
    "found": (
        "Positions: {count}. Pick one to play on.",
        "Positions : {count}. Choisissez-en une.",
    ),
    "found_many": (
        "The first {shown} of {count} positions. Set more fields.",
        "Les {shown} premières de {count} positions. Précisez d’autres champs.",
    ),
    "found_none": (
        "Play never reaches such a position.",
        "Le jeu n’atteint jamais une telle position.",
    ),
    "found_none_here": (
        "There is no such position in the part that the advisor covers.",
        "Il n’y a pas de telle position dans la partie couverte par le conseiller.",
    ),
}
WORDS = {
    lang: {key: pair[place] for key, pair in _PAIRS.items()}
    for place, lang in enumerate(_LANGUAGES)
}
