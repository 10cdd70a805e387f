"""Go on with the campaign in a file, or start it there."""

from typing import Any

from eqscout.campaign.campaign import Campaign, Path
from eqscout.campaign.database import Database, NameTakenError
from eqscout.campaign.plan import plain_settings
from eqscout.design.space import Space
from eqscout.errors import InputError

_USUAL = {"engine": "auto", "strategy": "auto", "seed": 0}


def open_or_start(
    file: Path | None,
    space: Space | None,
    target: str | None,
    unstored: dict[str, Any],
    **settings: Any,
) -> Campaign:
    """A file's own settings hold. Any that is given, which means not None, must agree with them.

    `unstored` holds the arguments of `Campaign.open`.
    """
    given = {name for name, value in (settings | {"target": target}).items() if value is not None}
    settings |= {name: value for name, value in _USUAL.items() if name not in given}
    if not Database(file).is_started():
        try:
            return Campaign(space or {}, file=file, target=target, **unstored, **settings)
        except NameTakenError:  # Another process has just started it.
            pass
    assert file is not None
    campaign = Campaign.open(file, **unstored)
    log, name = campaign.log(), campaign.store.database.name
    if space is not None and not _is_same(space, campaign.space):
        raise InputError(
            f"The campaign in {name} has other variables or constraints "
            f"({'; '.join(campaign.space.describe())}). "
            "Leave them out to go on with it, widen it with `change`, or choose another file."
        )
    for setting, value in (plain_settings(**settings) | {"target": target}).items():
        if setting in given and value != log.setting(setting):
            raise InputError(
                f"The campaign in {name} has {setting} = {log.setting(setting)!r}, not {value!r}. "
                "Leave that out to go on with it, or choose another file."
            )
    return campaign


def _is_same(one: Space, other: Space) -> bool:
    """The order in which variables are given is of no account, except for the columns of a pool."""
    first, second = (space.to_dict() for space in (one, other))
    if one.pool is None:
        for described in (first, second):
            described["variables"].sort(key=lambda variable: variable["name"])
    return first == second
