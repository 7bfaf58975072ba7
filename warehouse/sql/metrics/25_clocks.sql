-- Whether a build's verdict leaves a flaw open. One that turns unknown does, unless the last known one was clear.
create or replace macro leaves_open(verdict, earlier_verdict) as
verdict in ('affected', 'possibly_affected')
    or (verdict = 'unknown' and earlier_verdict is distinct from 'not_affected');

-- One row for each stretch of a track and each flaw that was open on it.
-- Stretches that touch form an episode.
create or replace macro open_stretches(as_of) as table
with begun as (
    select * replace (
        least(starts_on, utc_today()) as starts_on, if(ends_on > utc_today(), utc_today(), ends_on) as ends_on
    )
    from core.stretches
    where coalesce(brought_on <= as_of, true)
),
judged as (
    select begun.*, flaws.flaw_id, class, coalesce(severity, 'high') as severity, exploited_on,
        own.verdict, own.fix_available_on, own.verdict <> 'unknown' as is_exposed,
        greatest(starts_on, known_from) as open_from, least(ends_on, as_of) as open_until,
        coalesce(ends_on > as_of, true) as is_current,
        ends_by_move or coalesce(departed.verdict <> 'not_affected', false) as is_handed_on
    from begun
    join verdicts_as_of(as_of) as own using (build_id)
    join counted_flaws(as_of) as flaws using (flaw_id)
    left join core.verdicts as earlier on earlier.build_id = earlier_build_id and earlier.flaw_id = flaws.flaw_id
    left join core.verdicts as arrived on arrived.build_id = arrived_with and arrived.flaw_id = flaws.flaw_id
    left join core.verdicts as departed on departed.build_id = left_with and departed.flaw_id = flaws.flaw_id
    where open_from <= open_until and leaves_open(own.verdict, earlier.verdict)
        and arrived.verdict is distinct from 'not_affected'
),
marked as (
    select *, coalesce(open_from > max(open_until) over earlier, true) as is_first
    from judged
    window earlier as (
        partition by track_id, flaw_id, brought_on order by open_from rows between unbounded preceding and 1 preceding
    )
)
select *,
    max(open_from) filter (is_first) over (partition by track_id, flaw_id, brought_on order by open_from) as episode
from marked;

-- The stretches that each clock counts. A clock is read from `read_from` up to `clock_ends`.
-- After a gap, new hosts start a new clock, and a known host goes on with the old one.
-- The days that hosts bring along get a further clock, which is read only from their arrival, so that the past stands.
create or replace macro clock_stretches(stretches) as table
with arrivals as (
    select distinct track_id, flaw_id, brought_on from query_table(stretches) where brought_on is not null
),
counted as (
    from query_table(stretches)
    union all by name
    select own.* replace (arrivals.brought_on as brought_on, greatest(open_from, arrivals.brought_on) as open_from)
    from query_table(stretches) as own
    join arrivals using (track_id, flaw_id)
    where own.brought_on is null and open_until >= arrivals.brought_on
),
marked as (
    select *, count(*) over earlier = 0 or (
        open_from > max(open_until) over earlier and not begins_in_place and coalesce(open_from > brought_on, true)
    ) as has_new_clock
    from counted
    window earlier as (
        partition by track_id, flaw_id, brought_on order by open_from, begins_in_place desc
        rows between unbounded preceding and 1 preceding
    )
)
select *, max(open_from) filter (has_new_clock) over so_far as clock_begins,
    greatest(clock_begins, brought_on) as read_from,
    coalesce(min(open_from) filter (has_new_clock) over later, date '9999-12-31') as clock_ends
from marked
window so_far as (partition by track_id, flaw_id, brought_on order by open_from),
    later as (
        partition by track_id, flaw_id, brought_on order by open_from
        range between current row and unbounded following exclude group
    );

-- The days of `stretches` that count, as runs that do not overlap. There are three counts: the exposed days, those
-- with a fix to move to, and those since the flaw is also known to be exploited.
create or replace macro clock_runs(stretches) as table
with counted as (
    select track_id, flaw_id, class, severity, brought_on, clock_begins, read_from, clock_ends, counts, open_until,
        case
            when counts = 'exposed' then open_from
            when fix_available_on is null then null
            when counts = 'fixable' then greatest(open_from, fix_available_on)
            when exploited_on is not null then greatest(open_from, fix_available_on, exploited_on)
        end as counts_from
    from clock_stretches(stretches), (values ('exposed'), ('fixable'), ('exploited')) as kinds(counts)
    where is_exposed and counts_from <= open_until
),
apart as (
    select *, greatest(counts_from, max(open_until) over earlier) as run_from
    from counted
    window earlier as (
        partition by track_id, flaw_id, brought_on, clock_begins, counts order by counts_from, open_until
        rows between unbounded preceding and 1 preceding
    )
    qualify run_from <= open_until
)
select *, coalesce(sum(open_until - run_from) over earlier, 0)::integer as days_before
from apart
window earlier as (
    partition by track_id, flaw_id, brought_on, clock_begins, counts order by run_from, open_until
    rows between unbounded preceding and 1 preceding
);

create or replace macro days_allowed(counts, days, exploited_days) as
case counts when 'fixable' then days when 'exploited' then exploited_days end;

-- Reads the clocks at each of `moments`: a track, a flaw, a day and a policy. The first limit to end counts.
create or replace macro clocks_at(moments, runs) as table
with begun as (
    select track_id, flaw_id, day, policy_id, brought_on, counts, warn_days,
        days_allowed(counts, days, exploited_days) as allowed,
        days_before + (least(open_until, day) - run_from)::integer as elapsed,
        run_from + (allowed - days_before) as deadline
    from (select distinct track_id, flaw_id, day, policy_id from query_table(moments))
    join query_table(runs) using (track_id, flaw_id)
    join core.sla_limits using (policy_id, class, severity)
    where run_from <= day and read_from <= day and day < clock_ends
),
each_count as (
    select track_id, flaw_id, day, policy_id, counts, warn_days, allowed, max(elapsed) as days_run,
        coalesce(min(deadline) filter (elapsed > allowed), max(deadline)) as deadline
    from begun
    group by track_id, flaw_id, day, policy_id, brought_on, counts, warn_days, allowed
)
select track_id, flaw_id, day, policy_id, warn_days, max(days_run) filter (counts = 'exposed') as days_open,
    min(deadline) as due, max(days_run - allowed) as days_over, arg_max(allowed, days_run - allowed) as sla_days
from each_count
group by track_id, flaw_id, day, policy_id, warn_days;

-- One row for each track that has a flaw now, with the last day on which it was seen to.
create or replace macro last_sightings(stretches) as table
select track_id, flaw_id, max(seen_on) as seen_on
from query_table(stretches)
where is_current and is_exposed
group by track_id, flaw_id;

create or replace macro open_sla(is_accepted, verdict, has_fix, days_over, warn_days) as
case
    when is_accepted then 'accepted'
    when verdict = 'unknown' then 'unknown'
    when days_over > 0 then 'breached'
    when not coalesce(has_fix, false) then 'no_fix'
    when -days_over <= warn_days then 'due_soon'
    else 'within'
end;

-- A breach that had not begun when its pin was last seen.
create or replace macro is_presumed(sla, seen_on, due) as coalesce(sla = 'breached' and seen_on <= due, false);
