-- Where nothing else is new: copies when each source and host was last seen, and why a look failed, to where
-- `pins.sql` puts them.

update core.sources as shown
set data_through = held.data_through, from_snapshot = held.from_snapshot, attempted_at = held.attempted_at,
    error = held.error
from core.expected_sources left join raw.sources as held using (source)
where expected_sources.source = shown.source;

update core.pins
set observed_at = held.data_through, error = held.error
from (select distinct source from core.products) as named left join raw.sources as held using (source)
where named.source = pins.source;

update core.pins
set observed_at = hosts.observed_at
from raw.inventory_hosts as hosts
where hosts.inventory = pins.inventory and hosts.name = pins.product
    and hosts.engine = coalesce(pins.carrier, pins.engine) and hosts.observed_at <> pins.observed_at;
