"""The names by which Assist knows an entity, worked out from Home Assistant's registries."""

from typing import Any

Entry = dict[str, Any]

_FIRST_WITH_LISTED_NAMES = (2026, 4)  # From this version on, only the list of aliases counts.


def entity_names(state: Entry, entry: Entry | None, devices: dict[str, Entry], version: tuple[int, ...]) -> list[str]:
    """`entry` is the entity's in the registry, if it has one. Among its aliases, None stands for the computed name."""
    object_id = state["entity_id"].partition(".")[2]
    friendly_name = str(state["attributes"].get("friendly_name") or object_id.replace("_", " "))
    if entry is None:
        return [friendly_name]
    aliases = list(entry.get("aliases") or [])
    if version < _FIRST_WITH_LISTED_NAMES and None not in aliases:
        return [friendly_name, *sorted(map(str, aliases))]
    computed = _computed_name(entry, devices) if "next_name_part" in entry else friendly_name
    names = [computed if alias is None else str(alias) for alias in aliases]
    return [name.strip() for name in names if name.strip()]


def _computed_name(entry: Entry, devices: dict[str, Entry]) -> str:
    """The entity's own name, after those of its device and that device's parent. An area of its own ends the chain."""
    parts = [entry["original_name"] if entry["name"] is None else entry["name"]]
    device = devices.get(entry["device_id"])
    if device and entry["next_name_part"] == "device":
        parts.insert(0, device["name_by_user"] or device["name"])
        parent = devices.get(device.get("parent_device_id", ""))
        if parent and device.get("next_name_part") == "parent_device":
            parts.insert(0, parent["name_by_user"] or parent["name"])
    return " ".join(part for part in parts if part)
