"""The result of a campaign, which may have a goal."""

from dataclasses import dataclass, fields
from typing import Any

from eqscout.campaign.result import Result
from eqscout.design.optimum import Recommendation


@dataclass(frozen=True, eq=False, repr=False)
class CampaignResult(Result):
    recommendation: Recommendation | None = None
    """The settings that best meet the goal, once there is a goal and a formula to go by."""

    @classmethod
    def extending(cls, result: Result, recommendation: Recommendation | None) -> "CampaignResult":
        known = {field.name: getattr(result, field.name) for field in fields(Result)}
        return cls(**known, recommendation=recommendation)

    def notes(self) -> list[tuple[str, str]]:
        lines = str(self.recommendation).splitlines() if self.recommendation else []
        return [*super().notes(), *(("Recommended", line) for line in lines)]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"recommendation": self.recommendation and self.recommendation.to_dict()}
