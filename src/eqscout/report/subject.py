"""What a report is about: a result, and what only its campaign knows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from eqscout.arrays import Floats, Ints
from eqscout.campaign import Campaign, Proposal
from eqscout.campaign.goal_result import CampaignResult
from eqscout.campaign.result import Result
from eqscout.design.optimum import Recommendation
from eqscout.design.space import Space
from eqscout.design.variables import Range
from eqscout.report.rows import Rows, wants_log

_POINTS_PREVIEWED = 3


@dataclass(frozen=True)
class Subject:
    result: Result
    pending: tuple[Proposal, ...] = ()
    preview: tuple[Mapping[str, float], ...] | None = None
    """What `ask` would give next, if that was looked up."""
    remarks: Mapping[int, str] = field(default_factory=dict)
    """By the id of a run: its note, and whether it was impossible."""

    @classmethod
    def of_campaign(cls, campaign: Campaign) -> "Subject":
        """This searches if `status` would, and like it adds nothing to the log."""
        log = campaign.planner.read()
        result = campaign.planner.result(log, by_id=True)
        pending = tuple(log.proposals(log.pending))
        looks_ahead = not pending and result.status != "interrupted"
        preview = tuple(campaign.planner.preview(log, _POINTS_PREVIEWED)) if looks_ahead else None
        remarks = {
            id: "; ".join(filter(None, ["impossible" if entry.action == "impossible" else "", entry.note]))
            for id, entry in log.results.items()
        }
        return cls(result, pending, preview, remarks)

    @cached_property
    def rows(self) -> Rows:
        return Rows.of(self.result)

    @cached_property
    def space(self) -> Space | None:
        recipe = self.result.recipe
        return Space.from_dict(recipe.space) if recipe and recipe.space else None

    @property
    def is_campaign(self) -> bool:
        return isinstance(self.result, CampaignResult)

    @property
    def recommendation(self) -> Recommendation | None:
        return self.result.recommendation if isinstance(self.result, CampaignResult) else None

    @property
    def is_chosen(self) -> bool:
        """Whether the user took the formula from the front, in place of the recommended one."""
        return self.result.formula != self.result.recommended

    @property
    def formula_label(self) -> str:
        return "chosen" if self.is_chosen else "recommended"

    @property
    def next_points(self) -> list[Mapping[str, float]]:
        return [*(each.point for each in self.pending), *(self.preview or ())]

    @property
    def used(self) -> tuple[str, ...]:
        return self.result.formula.variables if self.result.formula else ()

    @cached_property
    def varying(self) -> list[str]:
        """The variables that took several values, those in the formula first."""
        return sorted(filter(self.rows.varies, self.rows.inputs), key=lambda name: name not in self.used)

    def with_unit(self, name: str) -> str:
        """A variable or the target, as an axis or a column is headed."""
        knowledge = self.result.recipe and self.result.recipe.knowledge
        unit = dict((knowledge or {}).get("units", ())).get(name, "")
        return name if unit in ("", "1") or f"({unit})" in name or f"[{unit}]" in name else f"{name} ({unit})"

    def labels(self, places: Ints) -> list[str]:
        """What rows of the result are called. A campaign's runs count from 1, as their ids do."""
        index = self.result.points.index
        return list(map(str, places + 1 if self.is_campaign and index.name is None else index[places]))

    def declared_ends(self, name: str) -> Floats:
        declared = self._range(name)
        return np.array([declared.low, declared.high] if declared else [], dtype=float)

    def is_log(self, name: str) -> bool:
        values, declared = self.rows.inputs[name], self._range(name)
        return (
            declared.log and declared.low > 0 and not (values <= 0).any() if declared else wants_log(values)
        )

    def _range(self, name: str) -> Range | None:
        variables = self.space.variables if self.space else ()
        return next((each for each in variables if each.name == name and isinstance(each, Range)), None)
