-- One row for each exposure, a flaw in one owner's part of a track, and each day on which its state may have changed.
-- `state` holds up to `next_day`, and is judged by the owners, limits and acceptances of that day.
create or replace macro record_as_of(as_of) as table
with stretches as (from open_stretches(as_of)),
runs as (from clock_runs('stretches')),
own as (
    select *, max(open_until) over episodes as episode_until, bool_or(is_current) over episodes as episode_is_open
    from stretches
    join (select track_id, subject, is_inventory, pool_key from core.tracks) using (track_id)
    join (select flaw_id, vuln from core.flaws) using (flaw_id)
    where brought_on is null
    window episodes as (partition by track_id, flaw_id, episode)
),
exposed as (select distinct track_id, flaw_id, subject, is_inventory, vuln from own),
turning_days as (
    select track_id, flaw_id, unnest([open_from, open_until]) as day from own
    union
    select track_id, flaw_id, read_from from runs
    union
    select track_id, flaw_id, valid_from from exposed join core.terms using (subject, is_inventory)
    union
    select track_id, flaw_id, unnest([starts_on, ends_on + 1]) from exposed join core.accepted using (subject, vuln)
    union
    select track_id, flaw_id, run_from + (days_allowed(counts, days, exploited_days) - days_before + 1)
    from runs
    join exposed using (track_id, flaw_id)
    join core.terms using (subject, is_inventory)
    join core.sla_limits using (policy_id, class, severity)
),
periods as (
    select *, lead(day, 1, as_of + 1) over (partition by track_id, flaw_id order by day) as next_day
    from turning_days
    where day <= as_of
),
on_each_day as (
    select own.*, day, next_day, holder, inherited_from, is_watched, is_own, policy_id,
        coalesce(own_owner, default_owner) as owner, is_current or day < open_until as lasts,
        (
            select bool_and(is_backdated) from core.accepted
            where accepted.subject = own.subject and accepted.named_host = own.named_host and accepted.vuln = own.vuln
                and day between accepted.starts_on and accepted.ends_on
        ) as acceptance_is_backdated  -- null where none is in force
    from periods
    join own using (track_id, flaw_id)
    join core.terms using (subject, is_inventory)
    where day between open_from and open_until and valid_from <= day and day < valid_until
),
each_owner as (
    select track_id, flaw_id, episode, holder, inherited_from, owner, day, next_day, is_watched, is_own, policy_id,
        is_inventory, list(distinct (build_id, own_owner, named_host)) filter (is_exposed or not lasts) as builds,
        bool_or(is_exposed) as was_exposed, bool_or(lasts) as is_open, bool_or(lasts and is_exposed) as is_in_sight,
        bool_and(acceptance_is_backdated is not null) filter (lasts and is_exposed) as is_all_accepted,
        coalesce(bool_or(acceptance_is_backdated) filter (lasts and is_exposed), false) as is_backdated,
        min(verdict) filter (lasts and acceptance_is_backdated is null) as verdict,
        bool_and(begins_by_move and open_from = day and starts_on = day) filter (is_exposed) as is_taken_over,
        bool_or(pool_key like 'pool/%' and open_from = day) as joins_named_pool,
        -- Hosts that moved on, or that left a pool which stays exposed, have closed nothing.
        not bool_or(is_handed_on) and bool_or(ends_in_place or (episode_until = day and not episode_is_open))
            as may_close
    from on_each_day
    group by track_id, flaw_id, episode, holder, inherited_from, owner, day, next_day, is_watched, is_own, policy_id,
        is_inventory
),
states as (
    select *,
        case
            when not is_watched then 'unwatched'
            when not is_open then 'ended'
            when not is_in_sight then 'unknown'
            when is_all_accepted then 'accepted'
            when days_over > 0 then 'breached'
            else 'open'
        end as state
    from each_owner
    left join clocks_at('each_owner', 'runs') using (track_id, flaw_id, day, policy_id)
),
compared as (
    select *, if(lag(next_day) over of_owner = day, lag(state) over of_owner, null) as state_before,
        min(day) filter (was_exposed and is_watched) over of_owner as owners_first_day,
        min(day) filter (was_exposed and is_watched) over of_episode as first_day
    from states
    window of_owner as (partition by track_id, flaw_id, episode, holder, inherited_from, owner order by day),
        of_episode as (partition by track_id, flaw_id, episode, holder, inherited_from)
)
select track_id, holder as product, is_inventory, inherited_from, is_own, owner, engine, vuln, class, url,
    day, next_day, state, builds, days_open, coalesce(days_over > 0, false) as is_late, is_backdated, verdict,
    is_presumed(state, seen_on, due) as presumed,
    list_filter([
        if(day = owners_first_day and (day = first_day or joins_named_pool) and not is_taken_over, 'opened', null),
        if(state in ('breached', 'accepted') and state is distinct from state_before, state, null),
        if(state = 'ended' and may_close and owners_first_day is not null, 'closed', null),
        if(state in ('unknown', 'unwatched') and state_before in ('open', 'breached', 'accepted'), 'out_of_sight', null)
    ], lambda change: change is not null) as changes
from compared
join (select flaw_id, engine, vuln, class, url from core.flaws) using (flaw_id)
left join last_sightings('stretches') using (track_id, flaw_id);

-- One row for each change in `record` from `since` on, the newest first.
create or replace macro changes_of(record, since) as table
with changed as (
    select row_number() over () as change_id, *, change in ('closed', 'out_of_sight') as is_ending
    from (select *, unnest(changes) as change from query_table(record) where day >= since)
),
touched as (
    select change_id, min(pool) as pool, min(place) as place, max(places) as places,
        -- On the day that hosts are replaced, only those on one side of the change count.
        coalesce(
            sum(hosts) filter (if(is_ending, starts_on < day, coalesce(ends_on > day, true))), sum(hosts)
        )::integer as hosts
    from changed
    join core.cohorts using (track_id)
    where starts_on <= day and coalesce(ends_on >= day, true) and (build_id, own_owner, named_host) in builds
    group by change_id
)
select day, change, product, engine, vuln, owner, hosts, class, pool, place, places, inherited_from,
    change = 'breached' and presumed as presumed, change = 'accepted' and is_backdated as is_backdated,
    if(change = 'closed', if(is_late, 'missed', 'met'), null) as outcome, if(is_ending, null, verdict) as verdict, url
from changed
left join touched using (change_id)
order by day desc, is_own desc, product, owner, pool, place, inherited_from, vuln,
    list_position(['closed', 'out_of_sight', 'accepted', 'breached', 'opened'], change);

-- One row for each owner and class: what happened from `since` on, and what was open at the end.
create or replace macro compliance_of(record, as_of, since) as table
with counted as (
    select *, 'closed' in changes as is_closed,
        next_day > as_of and state in ('open', 'breached', 'accepted') as is_open,
        next_day > as_of and state = 'unknown' as is_unknown
    from query_table(record)
    where next_day > since
)
select owner, class,
    count(*) filter (day >= since and 'opened' in changes) as opened,
    count(*) filter (day >= since and is_closed) as closed,
    count(*) filter (day >= since and is_closed and not is_late) as met,
    count(*) filter (day >= since and is_closed and is_late) as missed,
    count(*) filter (is_open) as open,
    count(*) filter (is_open and state = 'breached') as breached,
    count(*) filter (is_open and state = 'accepted') as accepted,
    round(quantile_cont(days_open, 0.5) filter (day >= since and is_closed), 1) as days_p50,
    round(quantile_cont(days_open, 0.95) filter (day >= since and is_closed), 1) as days_p95,
    count(*) filter (is_open and presumed) as presumed,
    count(*) filter (is_open and state = 'breached' and not presumed and verdict <> 'affected') as possibly,
    count(*) filter (is_open and is_backdated) as backdated,
    count(*) filter (is_unknown) as unknown
from counted
group by owner, class
having opened + closed + open + unknown > 0
order by owner nulls last, class <> 'escape', class;

-- One row for each day from `since` on and each owner, with what was open at its end.
create or replace macro trend_of(record, as_of, since) as table
with open_periods as (
    select owner, day as first_day, next_day, count(*) as open, count(*) filter (class = 'escape') as escapes,
        count(*) filter (state = 'breached') as breached
    from query_table(record)
    where state in ('open', 'breached', 'accepted') and next_day > since
    group by owner, day, next_day
),
grid as (
    select since + number::integer as day, owner
    from range(greatest(as_of - since + 1, 0)) as days(number), (select distinct owner from open_periods)
)
select day, grid.owner, coalesce(sum(open), 0)::integer as open, coalesce(sum(escapes), 0)::integer as escapes,
    coalesce(sum(breached), 0)::integer as breached
from grid
left join open_periods on open_periods.owner is not distinct from grid.owner and first_day <= day and day < next_day
group by day, grid.owner
order by day, grid.owner;

create or replace macro changes_start(as_of, since) as coalesce(since::date, as_of - 7);
create or replace macro period_start(as_of, since) as coalesce(since::date, as_of - 90);

create or replace macro changes_as_of(as_of, since := null) as table
with whole_record as (from record_as_of(as_of))
from changes_of('whole_record', changes_start(as_of, since));

create or replace macro compliance_as_of(as_of, since := null) as table
with whole_record as (from record_as_of(as_of))
from compliance_of('whole_record', as_of, period_start(as_of, since));
