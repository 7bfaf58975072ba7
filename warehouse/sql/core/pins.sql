create table core.sources as
select expected.*, held.data_through, held.from_snapshot, held.attempted_at, held.error,
    (select count(*) from raw.records where records.source = expected.source) as records,
    (select count(*) from raw.set_aside where set_aside.source = expected.source) as set_aside
from core.expected_sources as expected
left join raw.sources as held using (source);

create table core.leads as
select distinct on (id) source, id, title, link, published, engines, ids
from raw.leads semi join core.expected_sources using (source)
order by id, source;

-- One row for each change of a product's pin. Data of the first release names no place, and has one for each pin.
create table core.pin_changes as
select * replace (coalesce(place, arg_max(path, position) over (partition by source)) as place)
from raw.pin_changes;

-- One row for each place of each product's pin, and for each engine of each host.
create table core.pins as
with watched as (
    select null::varchar as inventory, product, products.engine, kind, source, own_numbering,
        repo, product_note, held.data_through as observed_at, held.error,
        products.subject as discovered_as, unseen,
        place, count(*) over (partition by product, products.engine, carrier) as places, carrier, names_carrier
    from core.products
    left join raw.sources as held using (source)
    left join (select distinct source as read_by, subject, place from core.pin_changes) as places
        on read_by = source and places.subject is not distinct from products.subject
),
listed as (
    select inventory, name, hosts.engine as listed_as, observed_at, carrier, certainty, has_releases,
        owner as own_owner, pool, pool_key, unnest(coalesce(carriers.engines, [hosts.engine])) as engine
    from raw.inventory_hosts as hosts
    left join core.carriers on carriers.carrier = hosts.engine
),
-- The engines whose version each host is known by, so that a carrier's default says nothing more.
observed as (
    select inventory, name, engine as observed_engine, engine_class as observed_class
    from raw.inventory_changes join core.engines using (engine)
    where (inventory, name) in (select (inventory, name) from listed where certainty = 'default')
    group by inventory, name, engine, engine_class
    having arg_max_null(version, position) <> 'unknown'
),
hosts as (
    select listed.inventory, listed.name as product, engine, 'inventory' as kind, own_owner, pool, pool_key,
        observed_at, 1 as places, carrier, carrier is not null as names_carrier
    from listed
    join core.engines using (engine)
    anti join observed
        on certainty is not distinct from 'default' and observed.inventory = listed.inventory
        and observed.name = listed.name
        -- A node that only says that it runs containers may do so with crun. Docker still needs its runc.
        and (observed_engine = engine or (not has_releases and observed_class = engine_class))
)
select (row_number() over (order by inventory nulls first, product, engine, carrier nulls first, place))::integer as pin_id, *
from (from watched union all by name from hosts);

-- One row for each value that a pin has had, from `starts_on` up to `ends_on`.
create table core.pin_spans as
with from_git as (
    select pin_id, position, changed_at,
        -- A value whose start is cut off has always been there, so that a shallow history hides no breach.
        coalesce(changed_at::date, date '1970-01-01') as starts_on, starts_on as seen_since,
        pinned, commit, path, via, dated,
        [resolved] || [other.resolved for other in others] as resolved,
        if(carrier is not null, [pinned] || [other.pinned for other in others], null) as carrier_versions,
        nullif(array_to_string([other.pinned for other in others if other.pinned <> pinned], ', '), '') as also_pinned,
        case
            when is_removed then 'removed' when pinned is null then 'vanished'
            when own_numbering then 'own_numbering' else 'version'
        end as basis
    from core.pins join core.pin_changes using (source, place)
    where subject is not distinct from discovered_as
),
from_inventories as (
    select pin_id, position,
        coalesce(since, case when position > 0 then recorded_at end)::timestamp as changed_at,
        -- With no date, a host's first version counts as always there, so the SLA does not start at the import.
        -- A date from a time zone that is ahead must not leave a day between a host and the one that it replaced.
        coalesce(if(since = recorded_at::date + 1, since - 1, changed_at::date), date '1970-01-01') as starts_on,
        coalesce(changed_at, recorded_at)::date as seen_since,
        version as pinned, [version] as resolved, distro,
        if(carrier is not null, [version], null) as carrier_versions,
        case when version is null then 'removed' else 'version' end as basis
    from core.pins
    join raw.inventory_changes as changes
        on changes.inventory = pins.inventory and changes.name = pins.product and changes.engine = coalesce(carrier, pins.engine)
),
from_rolling as (
    select pin_id, 0 as position, date '1970-01-01' as starts_on, 'rolling' as pinned,
        [null::varchar] as resolved, 'rolling' as basis
    from core.pins where kind = 'rolling'
),
in_order as (
    -- A commit may be dated before its parent, so a span never starts before the one that it follows.
    select * replace (max(starts_on) over (partition by pin_id order by position) as starts_on)
    from (from from_git union all by name from from_inventories union all by name from from_rolling)
),
built as (
    select in_order.*, pins.engine, carrier, names_carrier,
        dense_rank() over (
            order by pins.engine, basis, resolved, distro, carrier, names_carrier, carrier_versions
        )::integer as build_id
    from in_order join core.pins using (pin_id)
)
select *, lead(starts_on) over of_pin as ends_on, lead(basis) over of_pin as next_basis,
    lead(build_id) over of_pin as next_build_id
from built
window of_pin as (partition by pin_id order by position);

-- An acceptance with a misspelt name has no effect, so it is listed for review.
insert into core.reviews by name
select distinct vuln, product || ' ' || vuln as identity, 'acceptance' as topic, false as may_hide_exposure,
    'accepted for ' || product || ', but no product, host or inventory of that name has a pin of its own' as reason
from core.acceptances
where is_in_settings
    and product not in (select subject from core.terms where is_watched and valid_until = date '9999-12-31')
    and product not in (select product from core.pins where inventory is not null);

insert into core.reviews by name
select inventory as vuln, engine, 'inventory' as topic, false as may_hide_exposure, inventory as identity,
    count(*) || ' of its hosts are not judged, since the settings have no enabled engine ' || engine as reason
from (
    select inventory, engine from raw.inventory_changes
    where engine not in (select engine from core.engines union select carrier from core.carriers)
    group by inventory, name, engine
    having arg_max(version is not null, position)
)
group by inventory, engine;

insert into core.reviews by name
select distinct commit[:12] as vuln, commit as identity, engine, 'date' as topic, false as may_hide_exposure,
    'a commit of ' || product || ' is dated ' || dated::date || ', which was in the future; it counts from '
        || coalesce(changed_at::date::varchar, 'the start') as reason
from core.pin_spans join core.pins using (pin_id, engine)
where dated is not null
    and product in (select subject from core.terms where is_watched and valid_until = date '9999-12-31');
