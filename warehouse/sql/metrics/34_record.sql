-- Rows of `core.periods` or `core.changes` up to a date, with their flaws. What was never the user's own, and is no
-- longer watched, is left out unless it is asked for.
create or replace macro record_of(stored, as_of, only_names) as table
select held.*, holder as product, engine, vuln, class, url,
    is_presumed(state, seen_on, due) as presumed, coalesce(days_over > 0, false) as is_late
from query_table(stored) as held
join (select flaw_id, engine, vuln, class, url from core.flaws) using (flaw_id)
where starts_on <= as_of and if(only_names is null,
    is_own or holder in (select holder from terms_as_of(utc_today()) where is_watched),
    holder in only_names or (subject, track) in (select (inventory, pool_key) from raw.stays where name in only_names));

create or replace macro pool_named(track) as if(starts_with(track, 'pool/'), track[6:], null);

-- One row for each change from `since` on, the newest first. One that was found late is listed on that day.
create or replace macro changes_of(record, as_of, since) as table
with changed as (
    select row_number() over () as change_id, *, if(found_on <= as_of, found_on, starts_on) as day,
        change not in ('opened', 'breached', 'accepted') as is_ending
    from query_table(record)
    where day >= since
),
sighted as (
    select subject, track, own_owner, build_id, starts_on, ends_on, missing_until, count(*) as hosts
    from core.members
    where coalesce(missing_until >= (select min(starts_on) from changed), true)
    group by all
),
touched as (
    -- On the day that hosts are replaced, only those on one side of the change count.
    select change_id, coalesce(
        sum(hosts) filter (if(is_ending, held.starts_on < changed.starts_on, coalesce(held.ends_on > changed.starts_on, true))),
        sum(hosts)
    )::integer as hosts
    from changed
    join sighted as held using (subject, track)
    semi join (from core.open_flaws where verdict <> 'unknown') using (build_id, flaw_id)
    where held.starts_on <= changed.starts_on and coalesce(missing_until >= changed.starts_on, true)
        and coalesce(own_owner = owner, true)
    group by change_id
)
select day, change, changed.product, changed.engine, vuln, owner, coalesce(hosts, 0) as hosts, class,
    pool_named(changed.track) as pool, place, coalesce(places, 1) as places, inherited_from,
    change = 'breached' and presumed as presumed, change = 'accepted' and is_backdated as is_backdated,
    case when change in ('closed', 'removed') and is_late then 'missed' when change = 'closed' then 'met' end as outcome,
    if(is_ending, null, verdict) as verdict, url, starts_on as counts_from,
    nullif(concat_ws('/', heir_subject, pool_named(heir_track)), '') as moved_to, heir_owner as new_owner
from changed
left join touched using (change_id)
left join core.product_pins as pins on pins.product = subject and pins.track = changed.track
order by day desc, is_own desc, changed.product, owner, pool, place, inherited_from, vuln, starts_on desc,
    is_ending desc, change = 'opened';

-- One row for each owner and class: what happened from `since` on, and what was open at the end.
create or replace macro compliance_of(record, as_of, since) as table
with counted as (
    select *, starts_on >= since and 'opened' in changes as is_opened,
        starts_on >= since and 'removed' in changes as is_removed,
        (starts_on >= since and 'closed' in changes) or (is_removed and is_late) as is_closed,
        ends_on > as_of and state in ('open', 'breached', 'accepted') as is_open,
        ends_on > as_of and state in ('unknown', 'out_of_sight') as is_unknown
    from query_table(record)
    where is_watched and ends_on >= since
)
select owner, class,
    count(*) filter (is_opened) as opened,
    count(*) filter (is_closed) as closed,
    count(*) filter (is_closed and not is_late) as met,
    count(*) filter (is_closed and is_late) as missed,
    count(*) filter (is_open) as open,
    count(*) filter (is_open and state = 'breached') as breached,
    count(*) filter (is_open and state = 'accepted') as accepted,
    round(quantile_cont(days_open, 0.5) filter (is_closed), 1) as days_p50,
    round(quantile_cont(days_open, 0.95) filter (is_closed), 1) as days_p95,
    count(*) filter (is_open and presumed) as presumed,
    count(*) filter (is_open and state = 'breached' and not presumed and verdict <> 'affected') as possibly,
    count(*) filter (is_open and is_backdated) as backdated,
    count(*) filter (is_unknown) as unknown,
    count(*) filter (is_removed) as removed
from counted
group by owner, class
having opened + closed + open + unknown + removed > 0
order by owner nulls last, class <> 'escape', class;

-- One row for each day from `since` on and each owner, with what was open at its end.
create or replace macro trend_of(record, as_of, since) as table
with open_periods as (
    select owner, starts_on, ends_on, count(*) as open, count(*) filter (class = 'escape') as escapes,
        count(*) filter (state = 'breached') as breached
    from query_table(record)
    where is_watched and state in ('open', 'breached', 'accepted') and ends_on > since
    group by owner, starts_on, ends_on
),
grid as (
    select since + number::integer as day, owner
    from range(greatest(as_of - since + 1, 0)) as days(number), (select distinct owner from open_periods)
)
select day, grid.owner, coalesce(sum(open), 0)::integer as open, coalesce(sum(escapes), 0)::integer as escapes,
    coalesce(sum(breached), 0)::integer as breached
from grid
left join open_periods on open_periods.owner is not distinct from grid.owner and starts_on <= day and day < ends_on
group by day, grid.owner
order by day, grid.owner;

create or replace macro changes_start(as_of, since) as coalesce(since::date, as_of - 7);
create or replace macro period_start(as_of, since) as coalesce(since::date, as_of - 90);

create or replace macro changes_as_of(as_of, since := null) as table
with whole_record as (from record_of('core.changes', as_of, null::varchar[]))
from changes_of('whole_record', as_of, changes_start(as_of, since));

create or replace macro compliance_as_of(as_of, since := null) as table
with own_record as (from record_of('core.periods', as_of, null::varchar[]) where is_own)
from compliance_of('own_record', as_of, period_start(as_of, since));

-- One row for each inventory that has hosts, or expects some back.
create or replace macro inventories_as_of(as_of) as table
select inventory, count(distinct product) filter (not is_missing) as hosts,
    coalesce(list_sort(list_distinct(list(owner))), []) as owners,
    coalesce(min(observed_at) filter (listed_by <> 'sbom' and not is_missing), max(observed_at)) as observed_at,
    coalesce(bool_or(is_stale), false) as stale,
    count(distinct product) - count(distinct product) filter (not is_missing) as missing,
    coalesce(list_sort(list_distinct(list(pool))), []) as pools
from cohorts_as_of('core.members', as_of, null::varchar[]) as held
left join (select source, is_stale from sources_as_of(as_of)) as ages on ages.source = 'inventory:' || inventory
where is_inventory
group by inventory
order by inventory;
