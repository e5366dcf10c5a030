"""An exercise sheet: prose, and questions with their answers."""

from dataclasses import dataclass

from exactdp.support.errors import InputError


@dataclass(frozen=True)
class Question:
    label: str
    text: str
    answer: tuple[object, ...]


class Sheet:
    """Prose and questions, in the order in which they are added."""

    def __init__(self, title: str, lang: str = "en") -> None:
        self.title, self.lang = title, lang
        self._items: list[str | Question] = []

    def text(self, text: str) -> None:
        """Add Markdown, with `$maths$`."""
        self._items.append(text)

    def question(self, label: str, text: str, *answer: object) -> None:
        """Add a question, and what answers it."""
        if any(isinstance(item, Question) and item.label == label for item in self._items):
            raise InputError(f"Question {label} is there twice.", "Give each its own label.")
        self._items.append(Question(label, text, answer))
