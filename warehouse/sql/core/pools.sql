-- Folds hosts together, so that the metrics' work grows with pools and versions, and not with hosts.
-- Also runs with no rebuild, after `looks.sql`.

-- One row for each thing that has SLA clocks of its own: a place of a product's pin, or a pool.
create or replace table core.tracks as
select (row_number() over (order by pin_id, subject, pool_key))::integer as track_id, *
from (
    select pin_id, product as subject, false as is_inventory, null as pool_key from core.pins where inventory is null
    union select null, inventory, true, pool_key from core.pins where inventory is not null
    union select null, inventory, true, pool_key from raw.inventory_moves
);

-- One row for each owner and pool that a pin has had, from `joined_on` up to `left_on`. Both may be empty.
create or replace table core.memberships as
with former as (
    select pin_id, pins.inventory, owner as own_owner, moves.pool, moves.pool_key, moved_on as left_on,
        lag(moved_on) over (partition by pin_id order by moved_on) as joined_on
    from core.pins
    join raw.inventory_moves as moves
        on moves.inventory = pins.inventory and name = product and moves.engine = coalesce(carrier, pins.engine)
),
present as (
    select pin_id, inventory, own_owner, pool, pool_key, null::date as left_on, joined_on
    from core.pins left join (select pin_id, max(left_on) as joined_on from former group by pin_id) using (pin_id)
)
select held.pin_id, track_id, own_owner, pool, joined_on, left_on
from (from former union all from present) as held
join core.tracks
    on tracks.pin_id is not distinct from if(inventory is null, held.pin_id, null)
    and if(is_inventory, subject, null) is not distinct from inventory
    and tracks.pool_key is not distinct from held.pool_key;

-- For a value on which some flaw has no verdict: the pin's last earlier value that had any.
create or replace table core.earlier_builds as
with judged as (
    select build_id, bool_or(verdict = 'unknown' or holds_from is not null) as has_unknown,
        bool_or(verdict <> 'unknown') as has_known
    from core.verdicts
    group by build_id
)
select later.pin_id, later.position, arg_max(earlier.build_id, earlier.position) as earlier_build_id
from core.pin_spans as later
join core.pin_spans as earlier on earlier.pin_id = later.pin_id and earlier.position < later.position
where later.position > 0 and later.build_id in (select build_id from judged where has_unknown)
    and earlier.build_id in (select build_id from judged where has_known)
group by later.pin_id, later.position;

-- One row for each value of each pin under each of its owners and pools, and one for a pin that has no value.
create or replace view core.members as
select pin_id, product, tracks.subject, is_inventory, track_id, held.own_owner, held.pool, tracks.pool_key,
    -- A host that happens to share a watched product's name is not that product.
    if(is_inventory and product in (select product from core.acceptances except select product from core.products),
        product, '') as named_host,
    pins.engine, pins.carrier, kind, place, places, repo, product_note, error, unseen, observed_at,
    build_id, earlier_build_id, basis, pinned, also_pinned, commit, path, changed_at, seen_since,
    greatest(starts_on, joined_on) as starts_on, least(ends_on, left_on) as ends_on,
    not is_inventory or position > 0 as begins_in_place, coalesce(joined_on > spans.starts_on, false) as begins_by_move,
    coalesce(next_basis <> 'removed', false) as ends_in_place,
    left_on is not null and coalesce(spans.ends_on > left_on, true) as ends_by_move,
    -- The build that it changed to on the day of a move.
    if(spans.ends_on = left_on and next_basis <> 'removed', next_build_id, null) as left_with
from core.pins
join core.memberships as held using (pin_id)
join (select * exclude (pin_id) from core.tracks) as tracks using (track_id)
left join core.pin_spans as spans using (pin_id)
left join core.earlier_builds using (pin_id, position)
where basis is distinct from 'removed'
    and coalesce(spans.starts_on < left_on, true) and coalesce(spans.ends_on > joined_on, true);

-- The members that differ only in their names. `last_change` is the same in all rows, so that a scan can skip them.
create or replace table core.cohorts as
-- Pins are numbered in the order of their names, and numbers take far less memory to choose from.
with grouped as (
    select * exclude (pin_id, product), count(*)::integer as hosts, min(pin_id, 5) as first_pins
    from core.members
    group by all
),
folded as materialized (select *, row_number() over () as cohort from grouped),
named as (
    select cohort, list_sort(list(product)) as examples
    from (select cohort, unnest(first_pins) as pin_id from folded)
    join core.pins using (pin_id)
    group by cohort
)
select * exclude (cohort, first_pins),
    (select coalesce(max(greatest(starts_on, ends_on)), date '0001-01-01') from folded) as last_change
from folded join named using (cohort);

-- The cohorts that have not ended, whenever they began. From the `last_change` on, these few answer for all.
create or replace table core.present_cohorts as
select * exclude (
        starts_on, changed_at, seen_since, hosts, examples, begins_in_place, begins_by_move, ends_in_place, ends_by_move
    ),
    min(starts_on) as starts_on, min(changed_at) as changed_at, min(seen_since) as seen_since,
    sum(hosts)::integer as hosts, list_sort(flatten(arg_min(examples, examples[1], 5)))[:5] as examples,
    list({day: seen_since, hosts: hosts} order by seen_since, hosts) as arrivals
from core.cohorts
where ends_on is null
group by all;

-- One row for each unbroken stretch of days on which a track had a build under one owner.
create or replace table core.stretches as
-- A host that moves to another pool, or rolls back, brings its past along, so that neither restarts a clock.
with arrivals as (
    select pin_id, track_id, joined_on as brought_on, build_id as arrived_with
    from core.memberships
    join core.pin_spans using (pin_id)
    where starts_on <= joined_on and coalesce(ends_on > joined_on, true) and basis <> 'removed'
    union
    select pin_id, track_id, ends_on, next_build_id
    from core.pin_spans as spans
    join core.builds as newer using (build_id)
    join core.builds as older on older.build_id = next_build_id
    join core.memberships using (pin_id)
    semi join (from core.tracks where is_inventory) using (track_id)
    where older.rank < newer.rank and coalesce(joined_on <= ends_on, true) and coalesce(left_on > ends_on, true)
),
brought as (
    select distinct track_id, build_id, brought_on, arrived_with, starts_on, least(ends_on, brought_on) as ends_on
    from arrivals
    join core.pin_spans using (pin_id)
    where starts_on < brought_on and basis <> 'removed'
),
pieces as (
    select *, coalesce(ends_on, date '9999-12-31') as last_day,
        dense_rank() over (
            order by track_id, own_owner, named_host, build_id, earlier_build_id, brought_on, arrived_with, left_with
        ) as piece_of
    from (from core.cohorts where build_id is not null union all by name from brought)
),
marked as (
    select *, coalesce(starts_on > max(last_day) over earlier, true) as is_first
    from pieces
    window earlier as (
        partition by piece_of order by starts_on, last_day rows between unbounded preceding and 1 preceding
    )
),
numbered as (
    select *, count(*) filter (is_first) over (partition by piece_of order by starts_on) as number from marked
)
select track_id, own_owner, named_host, build_id, earlier_build_id, brought_on, arrived_with, left_with,
    min(starts_on) as starts_on, nullif(max(last_day), date '9999-12-31') as ends_on,
    arg_max(observed_at, (last_day, observed_at))::date as seen_on,
    arg_min(begins_in_place, (starts_on, not begins_in_place)) as begins_in_place,
    arg_min(begins_by_move, (starts_on, begins_by_move)) as begins_by_move,
    arg_max(ends_in_place, (last_day, ends_in_place)) as ends_in_place,
    arg_max(ends_by_move, (last_day, ends_by_move)) as ends_by_move
from numbered
group by track_id, own_owner, named_host, build_id, earlier_build_id, brought_on, arrived_with, left_with, number;

-- One row for each acceptance and each subject, or single host, that it covers.
create or replace table core.accepted as
select subject, named_host, acceptances.* exclude (product)
from (select distinct subject, named_host from core.cohorts)
join core.acceptances on product in (subject, nullif(named_host, ''));
