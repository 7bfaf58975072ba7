"""The answers for `--owner`, which may be handed to that owner, and so name nothing of the others'."""

from dataclasses import replace

from models.rows import ReviewRow, SourceRow
from warehouse.database import literal
from warehouse.read.queries import Listing, Queries

_UNNAMED = "an inventory that was never read"
_WITHHELD = "the cause may name other owners' hosts, so only `pinlag status` with no --owner shows it"


class OwnersQueries(Queries):
    def sources(self, *, idle: bool = False) -> Listing[SourceRow]:
        """An inventory that was never read may list this owner's hosts. It stays, unnamed, so that no gate passes."""
        listing = super().sources(idle=idle)
        others = (
            f"select subject from cohorts_as_of({self.members}, {self.day}, null::varchar[]) where not {self.of_owners}"
        )
        foreign = f"select source from core.sources where inventory not in ({self._own_subjects})"
        shared = f"select source from core.sources where inventory in ({others})"
        name = f"if(source in ({foreign}), {literal(_UNNAMED)}, source)"
        error = f"if(error is not null and source in ({foreign} union {shared}), {literal(_WITHHELD)}, error)"
        rows = f"select * replace ({name} as source, {error} as error) from ({listing.query})"
        return replace(listing, query=f"select distinct on (source) * from ({rows}) order by source, error nulls last")

    def reviews(self) -> Listing[ReviewRow]:
        """A review of a date names its product or inventory."""
        listing = super().reviews()
        of_another = (
            f"from core.terms where subject not in ({self._own_subjects}) "
            "and (subject = vuln or contains(reason, ' of ' || subject || ' is dated '))"
        )
        return replace(listing, query=f"from ({listing.query}) where topic <> 'date' or not exists ({of_another})")

    @property
    def _own_subjects(self) -> str:
        """With those that begin after the scope's day, since a date in the future must not hide one."""
        return (
            f"select subject from core.terms where default_owner in {self.owner_names} "
            f"union select subject from {self.cohorts} "
            f"union select subject from cohorts_as_of('core.cohorts', date '2999-12-31', null::varchar[]) "
            f"where {self.of_owners}"
        )
