-- What the fold starts from. Its size follows the pools and their versions, not the hosts.

-- A change that was stored with a date in the future has happened, so it hides no later one.
create or replace temp macro day_number(day) as
if(day < date '9999-12-31', least(day, getvariable('pinlag_today')::date), date '9999-12-31') - date '1970-01-01';

create or replace temp table pieces as
select subject, is_inventory, track, own_owner, named_host, engine, build_id, earlier_build_id,
    min(starts_on) as starts_on, ends_on, missing_until, followed_on, ending, heirs, max(observed_at)::date as seen_on
from core.members
where build_id is not null
group by subject, is_inventory, track, own_owner, named_host, engine, build_id, earlier_build_id,
    ends_on, missing_until, followed_on, ending, heirs;

-- One row for each run of days on which one owner's part of a track had a build, or was missing with it.
create table core.stretches as
with days as (
    select subject, is_inventory, track, own_owner, named_host, engine, build_id, earlier_build_id, seen_on,
        false as is_missing, day_number(starts_on) as starts_on, day_number(pieces.ends_on) as ends_on,
        case
            when ending = 'removed' then 'removed'
            when ending in ('missing', 'lapsed') and missing_until = pieces.ends_on then 'missing'
        end as lost
    from pieces
    union all by name
    select subject, is_inventory, track, own_owner, named_host, engine, build_id, earlier_build_id, seen_on,
        true as is_missing, day_number(pieces.ends_on) as starts_on, day_number(missing_until) as ends_on
    from pieces
    where missing_until > pieces.ends_on
),
marked as (
    select *, coalesce(starts_on > max(ends_on) over earlier, true) as is_first
    from days
    window earlier as (
        partition by subject, track, own_owner, named_host, build_id, earlier_build_id, is_missing
        order by starts_on rows between unbounded preceding and 1 preceding
    )
),
numbered as (
    select *, count(*) filter (is_first) over (
        partition by subject, track, own_owner, named_host, build_id, earlier_build_id, is_missing order by starts_on
    ) as run
    from marked
)
select subject, is_inventory, track, own_owner, named_host, engine, build_id, earlier_build_id, is_missing,
    min(starts_on) as starts_on, max(ends_on) as ends_on, max(seen_on) - date '1970-01-01' as seen_on,
    arg_max_null(lost, (ends_on, lost is not null)) as lost
from numbered
group by subject, is_inventory, track, own_owner, named_host, engine, build_id, earlier_build_id, is_missing, run;

-- One row for each way in which hosts went from one build, owner or pool to another on a day.
create table core.moves as
with steps as (
    select subject, track, own_owner, engine, build_id, ends_on,
        lead({track: track, owner: own_owner, build_id: build_id, starts_on: starts_on, rank: rank}) over of_pin as next,
        list([build_id, day_number(starts_on), day_number(ends_on)]) filter (is_inventory) over of_pin as past, rank
    from changed_pins join (select build_id, rank from core.builds) using (build_id)
    window of_pin as (partition by pin_id order by position)
)
select distinct subject, track, own_owner, engine, build_id, day_number(ends_on) as left_on, subject as next_subject,
    next.track as next_track, next.owner as next_owner, day_number(next.starts_on) as day, next.build_id as next_build_id,
    if(next.track <> track or next.rank < rank, past, null) as past
from steps
where next.track is not null
union all by name
select distinct subject, track, own_owner, engine, build_id, day_number(ends_on) as left_on,
    heir.inventory as next_subject, heir.pool_key as next_track, heir.owner as next_owner,
    day_number(followed_on) as day
from (select *, unnest(heirs) as heir from pieces where heirs is not null);

drop table pieces;
drop table changed_pins;
