"""A step before it is numbered and worded."""

from dataclasses import dataclass, field

from whyflag.behaviours.scene import Place
from whyflag.behaviours.steps.wording import Phrase
from whyflag.schema import SEVERITIES, Behaviour
from whyflag.text.actions import Action

MEDIUM, HIGH = SEVERITIES.index("medium"), SEVERITIES.index("high")
_GRAVITIES = {each: number for number, each in enumerate(SEVERITIES)}
IN_SCRIPT = ("script file", "file that is started")  # how an action's `handed_to` ends


@dataclass(eq=False, slots=True)
class Deed:
    """One thing that is done. It has a phrase with its values, or else only `words`."""

    position: float  # in the order of running
    place: Place
    phrase: Phrase | None = None
    values: dict[str, str] = field(default_factory=dict)
    words: str = ""
    sources: list["Deed"] = field(default_factory=list)  # whose files or results it uses
    holder: "Deed | None" = None  # the task, service, registry value or script file in which it stands
    manners: list[str] = field(default_factory=list)
    behaviours: list[Behaviour] = field(default_factory=list)  # that match it, the gravest first
    headings: list[Behaviour] = field(default_factory=list)  # of those, the ones that its step names
    host: str = ""  # on which it is done, if that is another
    unread: str = ""  # what is not known of it
    # From its phrase and its action.
    role: str = field(init=False)
    action: Action | None = field(init=False)
    handed_to: str = field(init=False)
    is_reached: bool = field(init=False)

    def __post_init__(self) -> None:
        self.role = self.phrase.role if self.phrase else ""
        self.action = action = self.place.action
        self.handed_to = action.handed_to if action else ""
        self.is_reached = not action or action.is_reached

    @property
    def mood(self) -> str:
        """The opening of its sentence, if it is not seen to be done."""
        if self.is_definition:
            return ""
        if self.handed_to or (self.headings and self.headings[0].may_run):
            return "Holds text that, if run,"
        if not self.is_reached:
            return "Has code that, if reached,"
        if self.holder:
            return "Sets up code that"
        return f"On {self.host}," if self.host else ""

    @property
    def is_definition(self) -> bool:
        return self.action is not None and self.action.kind == "function"

    @property
    def own_file(self) -> str:
        """The one that it starts or takes from."""
        return self.values.get("source") or (
            self.values.get("path", "") if self.role in ("starts", "opens") else ""
        )

    @property
    def is_key(self) -> bool:
        return self.phrase is not None and self.phrase.is_key

    @property
    def is_filler(self) -> bool:
        return self.phrase is not None and self.phrase.is_filler

    @property
    def is_only_unread(self) -> bool:
        return bool(self.unread) and not self.phrase

    @property
    def gravity(self) -> int:
        return _GRAVITIES[self.behaviours[0].severity] if self.behaviours else 0


@dataclass(eq=False, slots=True)
class Draft:
    """Deeds that are told in one step."""

    deeds: list[Deed]
    is_rest: bool = False  # it only names all that got no step of its own

    @property
    def first(self) -> Deed:
        return self.deeds[0]

    @property
    def behaviour(self) -> Behaviour | None:
        found = [deed.behaviours[0] for deed in self.deeds if deed.behaviours]
        return max(found, key=gravity, default=None)

    @property
    def gravity(self) -> int:
        return max([_GRAVITIES[each.behaviours[0].severity] for each in self.deeds if each.behaviours] or [0])


def gravity(behaviour: Behaviour) -> int:
    return _GRAVITIES[behaviour.severity]
