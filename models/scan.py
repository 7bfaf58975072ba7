"""A row of `pinlag scan`."""

from typing import Literal, NamedTuple

from models.flaws.verdicts import Verdict

# Only a `shipped` pin gates.
Role = Literal["shipped", "test", "library", "mention", "dismissed"]


class ScanRow(NamedTuple):
    path: str
    line: int | None
    engine: str
    pinned: str
    engine_version: str | None
    carrier: str | None
    role: Role
    verdict: Verdict
    # How many flaws it has or may have, without the accepted ones.
    vulns: int
    escapes: int
    upgrade_to: str | None
    carrier_upgrade_to: str | None
    flaws: str
    # Why a verdict is missing, or why the pin is dismissed.
    reason: str
    floating: bool
    accepted: str = ""
    # Whether it keeps the gate from passing.
    gates: bool = False

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path
