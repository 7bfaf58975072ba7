-- Where nothing else is new: copies the time of each source's last fetch, and why it failed, to where `pins.sql`
-- puts them.

update core.sources as shown
set data_through = held.data_through, from_snapshot = held.from_snapshot, attempted_at = held.attempted_at,
    error = held.error
from core.expected_sources left join raw.sources as held using (source)
where expected_sources.source = shown.source;

update core.product_pins
set observed_at = held.data_through, error = held.error
from (select distinct source from core.products) as named left join raw.sources as held using (source)
where named.source = product_pins.source;
