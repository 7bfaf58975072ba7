-- One row for each value of a pin and each flaw of its engine.
create or replace macro judged_spans(as_of) as table
select pin_id, position, build_id, flaw_id, is_current, ends_on,
    greatest(starts_on, known_from) as exposed_from,
    verdict in ('affected', 'possibly_affected') and ends_on >= known_from as is_exposed,
    verdict = 'unknown' as is_unknown,
    verdict = 'not_affected' as is_clear
from spans_as_of(as_of)
join verdicts_as_of(as_of) using (build_id)
join counted_flaws(as_of) using (flaw_id);

-- One row for each stretch of days on which a pin had a flaw.
create or replace macro exposure_spans_as_of(as_of) as table
select product, pins.engine, vuln, class, exposed_from, ends_on as exposed_until,
    ends_on - exposed_from as days_exposed, is_current as open, inventory, place
from judged_spans(as_of)
join core.pins using (pin_id)
join core.flaws using (flaw_id)
where is_exposed and coalesce(inventory, product) in (select subject from terms_as_of(as_of))
order by pin_id, vuln, position;

-- One row for each pin and each flaw that it has had, or may have. Its days are its own, and its SLA is its pool's.
create or replace macro exposure_states(as_of) as table
with histories as (
    select pin_id, flaw_id,
        sum(ends_on - exposed_from) filter (is_exposed)::integer as days_exposed,
        min(exposed_from) filter (is_exposed) as exposed_since,
        max(ends_on) filter (is_exposed) as exposed_until,
        max(exposed_from) filter (is_exposed and is_current) as running_since,
        -- A pin that turns unknown stays open, unless its last known version was not affected.
        running_since is not null or (
            bool_or(is_current and is_unknown)
            and not coalesce(arg_max(is_clear, position) filter (not is_unknown), false)
        ) as open,
        -- The build that it is open on, or the one that closed it.
        if(open, max(build_id) filter (is_current), arg_max(build_id, position) filter (not is_unknown)) as build_id
    from judged_spans(as_of)
    group by pin_id, flaw_id
    having open or days_exposed is not null
),
-- A closed exposure stays with the owner, the pool and the limits that it ended under.
placed as (
    select histories.*, track_id, subject, is_inventory, own_owner, pool, policy_id,
        if(open, as_of, exposed_until) as day
    from histories
    join core.memberships using (pin_id)
    join (select track_id, subject, is_inventory from core.tracks) using (track_id)
    join (from core.terms where inherited_from is null) using (subject, is_inventory)
    where coalesce(joined_on <= day - (not open)::integer, true) and coalesce(left_on > day - (not open)::integer, true)
        and valid_from <= day and day < valid_until
),
stretches as (from open_stretches(as_of)),
runs as (from clock_runs('stretches')),
episodes as (
    select track_id, flaw_id, episode, if(bool_or(is_current), as_of + 1, max(open_until)) as episode_ends
    from stretches
    where brought_on is null
    group by track_id, flaw_id, episode
),
hosts as (
    select pin_id, observed_at,
        if(inventory is not null and product in (select named_host from core.accepted), product, '') as named_host
    from core.pins
)
select pin_id, placed.flaw_id, subject, is_inventory, own_owner, pool, day, label, open, days_exposed, exposed_since,
    if(open, null, exposed_until) as closed_on,
    case when running_since is not null and observed_at is not null
        then greatest(as_of - greatest(observed_at::date, running_since), 0)
    end as days_assumed,
    if(verdict = 'removed', 'unknown', verdict) as verdict, reason, upgrade_to, upgrade_is_untagged, sla_days, due,
    accepted_until, accepted_because, approved_by, coalesce(is_backdated, false) as is_backdated,
    carrier, carrier_version, engine_version, carrier_upgrade_to, waiting_for_carrier,
    case when days_over > 0 then days_over end as days_overdue,
    case
        when open then open_sla(accepted_until is not null, verdict, fix_available_on <= as_of, days_over, warn_days)
        when days_over > 0 then 'missed'
        when verdict = 'removed' and episode is not null then 'replaced'
        else 'met'
    end as sla,
    is_presumed(sla, seen_on, due) as presumed
from placed
join hosts using (pin_id)
join (select flaw_id, vuln from core.flaws) using (flaw_id)
join advice_as_of(as_of) using (build_id, flaw_id)
left join clocks_at('placed', 'runs') using (track_id, flaw_id, day, policy_id)
left join last_sightings('stretches') using (track_id, flaw_id)
left join accepted_as_of(as_of) using (subject, named_host, vuln)
left join episodes
    on episodes.track_id = placed.track_id and episodes.flaw_id = placed.flaw_id
    and episode <= day and day < episode_ends;

create or replace macro urgency(sla, class) as
list_position(['breached', 'due_soon', 'within', 'no_fix', 'unknown', 'accepted', 'missed', 'replaced', 'met'], sla) * 2
    + (class <> 'escape')::integer;

create or replace macro exposures_as_of(as_of) as table
select if(is_inventory, product, holder) as product, flaws.engine, vuln, class, verdict, open, days_exposed, sla, due,
    upgrade_to, coalesce(own_owner, default_owner) as owner,
    qualifier, severity, label as build, fixed_in, exposed_since, closed_on, days_assumed, sla_days, days_overdue,
    accepted_until, accepted_because, coalesce(exploited_on <= as_of, false) as known_exploited, epss, reason,
    inventory, inherited_from, url, place, places,
    carrier, carrier_version, engine_version, carrier_upgrade_to, waiting_for_carrier,
    pool, presumed, approved_by, is_backdated, upgrade_is_untagged
from exposure_states(as_of)
join (select pin_id, product, inventory, place, places from core.pins) using (pin_id)
join core.terms using (subject, is_inventory)
semi join terms_as_of(as_of) using (subject, is_inventory, holder)
join core.flaws using (flaw_id)
left join fixes_as_of(as_of) using (flaw_id)
where valid_from <= day and day < valid_until
order by urgency(sla, class), days_exposed desc nulls last, 1, vuln, pin_id;
