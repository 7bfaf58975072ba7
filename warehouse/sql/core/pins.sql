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

-- One row for each place of each product's pin, and for each engine of each host.
create table core.pins as
with watched as (
    select null::varchar as inventory, product, products.engine, kind, source, own_numbering,
        repo, product_note, held.data_through as observed_at, held.error,
        products.subject as discovered_as, unseen,
        place, count(*) over (partition by product, products.engine, carrier) as places, carrier, names_carrier
    from core.products
    left join raw.sources as held using (source)
    left join (select distinct source as read_by, subject, place from raw.pin_changes) as places
        on read_by = source and places.subject is not distinct from products.subject
),
listed as not materialized (
    select inventory, name, observed_at, owner as own_owner, pool, pool_key, has_releases,
        coalesce(held.engine, hosts.engine) as engine, nullif(carrier, held.engine) as carrier,
        coalesce(held.engine in defaults, false) as is_default
    from raw.inventory_hosts as hosts
    left join (select *, unnest(engines) as engine from core.carriers) as held on held.carrier = hosts.engine
),
-- The engines whose version each host is known by, so that a carrier's default says nothing more.
observed as (
    select inventory, name, engine as observed_engine, engine_class as observed_class
    from raw.inventory_changes
    join core.engines using (engine)
    semi join (from listed where is_default) using (inventory, name)
    group by inventory, name, engine, engine_class
    having arg_max_null(version, position) <> 'unknown'
),
of_known_engines as not materialized (from listed join core.engines using (engine)),
judged as (
    from of_known_engines where not is_default
    union all
    from (from of_known_engines where is_default) as defaults
    anti join observed
        on observed.inventory = defaults.inventory and observed.name = defaults.name
        -- A node that only says that it runs containers may do so with crun. Docker still needs its runc.
        and (observed_engine = engine or (not has_releases and observed_class = engine_class))
),
hosts as (
    select inventory, name as product, engine, 'inventory' as kind, own_owner, pool, pool_key,
        observed_at, 1 as places, carrier, carrier is not null as names_carrier
    from judged
)
select (row_number() over (order by inventory nulls first, product, engine, carrier nulls first, place))::integer as pin_id, *
from (from watched union all by name from hosts);

-- What is pinned, as far as its verdicts depend on it.
create or replace temp macro build_of(
    engine, basis, resolved, distro, seen_with, carrier, names_carrier, carrier_versions
) as {
    'engine': engine, 'basis': basis, 'resolved': resolved, 'distro': distro::varchar,
    'seen_with': seen_with::varchar, 'carrier': carrier,
    'names_carrier': names_carrier, 'carrier_versions': if(carrier is not null, carrier_versions::varchar[], null)
};

create or replace temp table product_values as
select pin_id, position, changed_at,
    -- A value whose start is cut off has always been there, so that a shallow history hides no breach.
    coalesce(changed_at::date, date '1970-01-01') as starts_on, starts_on as seen_since,
    pinned, commit, path, via, dated,
    nullif(array_to_string([other.pinned for other in others if other.pinned <> pinned], ', '), '') as also_pinned,
    case
        when is_removed then 'removed' when pinned is null then 'vanished'
        when own_numbering then 'own_numbering' else 'version'
    end as basis,
    build_of(
        engine, basis, [resolved] || [other.resolved for other in others], null, null, carrier, names_carrier,
        [pinned] || [other.pinned for other in others]
    ) as build
from core.pins join raw.pin_changes using (source, place)
where subject is not distinct from discovered_as
union all by name
select pin_id, 0 as position, date '1970-01-01' as starts_on, 'rolling' as pinned, 'rolling' as basis,
    build_of(engine, basis, [null::varchar], null, null, carrier, names_carrier, null) as build
from core.pins where kind = 'rolling';

-- These rows can be millions, so they hold no lists, and only their distinct versions become builds.
create or replace temp table host_values as
select pin_id, position,
    coalesce(since, case when position > 0 then recorded_at end)::timestamp as changed_at,
    -- With no date, a host's first version counts as always there, so the SLA does not start at the import.
    -- A date from a time zone that is ahead must not leave a day between a host and the one that it replaced.
    coalesce(if(since = recorded_at::date + 1, since - 1, changed_at::date), date '1970-01-01') as starts_on,
    coalesce(changed_at, recorded_at)::date as seen_since, pins.engine, carrier, version, distro, seen_with
from core.pins
join raw.inventory_changes as changes
    on changes.inventory = pins.inventory and changes.name = pins.product
    and changes.engine = coalesce(carrier, pins.engine);

create or replace temp table host_builds as
select *, if(version is null, 'removed', 'version') as basis,
    build_of(engine, basis, [version], distro, seen_with, carrier, carrier is not null, [version]) as build
from (select distinct engine, carrier, version, distro, seen_with from host_values);

create table core.pinned_builds as
select (row_number() over (order by build))::integer as build_id, build
from (select build from product_values union select build from host_builds);

-- One row for each value that a pin has had, from `starts_on` up to `ends_on`.
create table core.pin_spans as
with of_products as (
    select held.* exclude (build), build_id
    from product_values as held join core.pinned_builds as builds on held.build is not distinct from builds.build
),
numbered as materialized (
    select held.* exclude (build), build_id
    from host_builds as held join core.pinned_builds as builds on held.build is not distinct from builds.build
),
of_hosts as (
    select pin_id, position, changed_at, starts_on, seen_since, held.version as pinned, basis, build_id
    from host_values as held
    join numbered
        on held.engine = numbered.engine and held.carrier is not distinct from numbered.carrier
        and held.version is not distinct from numbered.version and held.distro is not distinct from numbered.distro
        and held.seen_with is not distinct from numbered.seen_with
)
-- A commit may be dated before its parent, so a span never starts before the one that it follows.
select * replace (max(held.starts_on) over of_pin as starts_on),
    lead(basis) over of_pin as next_basis, lead(build_id) over of_pin as next_build_id,
    if(next_basis is not null, greatest(max(held.starts_on) over of_pin, lead(held.starts_on) over of_pin), null)
        as ends_on
from (from of_products union all by name from of_hosts) as held
window of_pin as (partition by pin_id order by position);

drop table host_values;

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
from core.pin_spans join core.pins using (pin_id)
where dated is not null
    and product in (select subject from core.terms where is_watched and valid_until = date '9999-12-31');
