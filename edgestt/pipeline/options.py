"""A stream's options, apart from its vocabulary and its language."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from edgestt.decoding.wake import WakeSettings
from edgestt.families.model import Model
from edgestt.pipeline.languages import check_translates
from edgestt.speakers.wanted import Speakers

if TYPE_CHECKING:
    from edgestt.editing.replacements import Replacements


@dataclass(frozen=True)
class StreamOptions:
    live: bool = True
    gate: bool = True
    translate: bool = False
    near_voice: bool | None = None  # Unless it is asked for, only after a wake phrase.
    wake: WakeSettings = field(default_factory=WakeSettings)
    speakers: Speakers | None = None
    dictation: bool = False
    remove_fillers: bool = False
    replace: "Replacements | None" = None

    def changed(self, model: Model, **changes: Any) -> "StreamOptions":
        """None leaves an option as it is. The model must be able to do what is asked."""
        if changes.get("speakers") is not None:
            changes["speakers"] = Speakers.of(changes["speakers"])
        if changes.get("replace") is not None:
            from edgestt.editing.replacements import Replacements

            changes["replace"] = Replacements.read(changes["replace"])
        options = replace(self, **{name: value for name, value in changes.items() if value is not None})
        if options.translate:
            check_translates(model)
        return options
