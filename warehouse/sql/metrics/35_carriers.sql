-- One row for each stable release of a carrier and each engine version that it ships.
create or replace macro carriers_as_of(as_of) as table
select carrier, release, released, shipped.engine, shipped.engine_version,
    if(shipped.engine in defaults, 'default', 'exact') as certainty, line
from (select *, unnest(ships) as shipped from core.carrier_releases)
join core.carriers using (carrier)
where released <= as_of
order by carrier, rank desc, shipped.engine;

-- One row for each flaw, and each carrier line or product that had it and was still releasing when upstream fixed it.
create or replace macro adoption_as_of(as_of, since := null) as table
with fixed_flaws as (
    -- A named fix whose tag has not been seen counts from the disclosure.
    select flaw_id, engine, vuln, class, coalesce(first_released_on, known_from) as fixed_upstream
    from counted_flaws(as_of) join fixes_as_of(as_of) using (flaw_id)
    where fixed_upstream between coalesce(since::date, window_start(as_of)) and as_of
),
cargo_verdicts as (
    select cargo_id, unnest(exposed_to) as flaw_id, true as is_exposed from core.cargoes
    union all
    select cargo_id, unnest(clear_of), false from core.cargoes
),
-- Releases of a line that follow one another with the same cargo are one step.
cargo_runs as (
    select carrier, line, cargo_id, min(rank) as step, arg_min(release, rank) as release,
        min(released) as began, max(released) as lasted_until
    from (
        select *, rank - row_number() over (partition by carrier, line, cargo_id order by rank) as run
        from core.carrier_releases
        where released <= as_of
    )
    group by carrier, line, cargo_id, run
),
last_releases as (
    select carrier, line, max(lasted_until) as last_release, max(step) as last_step from cargo_runs group by all
),
-- A line goes on if it is the highest, or released within 45 days of the carrier's last release. It then has a fix to
-- adopt though it has not released since. A carrier that nothing uses is held to that only as far as it was read.
lines as (
    select carrier, line,
        if(
            last_step = max(last_step) over of_carrier or last_release >= max(last_release) over of_carrier - 45,
            greatest(last_release, if(is_idle, data_through::date, as_of)), last_release
        ) as lasted_until
    from last_releases
    left join (from core.sources where product is null) using (carrier)
    window of_carrier as (partition by carrier)
),
-- A line has nothing to adopt for a flaw that it never had, or that was fixed after it ended.
line_flaws as (
    select carrier, line, flaw_id, lines.lasted_until
    from cargo_runs
    join lines using (carrier, line)
    join cargo_verdicts using (cargo_id)
    join fixed_flaws using (flaw_id)
    where is_exposed and fixed_upstream <= lines.lasted_until
    group by all
),
carrier_steps as (
    select 'carrier' as kind, carrier as name, line, null::varchar as place, flaw_id, step, release,
        began, line_flaws.lasted_until, coalesce(is_exposed, false) as is_exposed, coalesce(not is_exposed, false) as is_clear
    from cargo_runs
    join line_flaws using (carrier, line)
    left join cargo_verdicts using (cargo_id, flaw_id)
),
product_steps as (
    select 'product' as kind, product as name, null::varchar as line, place, flaw_id, position as step,
        pinned as release, starts_on as began, least(ends_on, observed_at::date) as lasted_until,
        verdict in ('affected', 'possibly_affected') as is_exposed, verdict = 'not_affected' as is_clear
    from spans_as_of(as_of)
    join (select pin_id, product, place, observed_at from core.pins where kind = 'git') using (pin_id)
    join core.verdicts using (build_id)
    where basis <> 'removed' and product in (select subject from terms_as_of(as_of))
),
steps as (
    select *, max(step) filter (is_exposed) over (partition by kind, name, line, place, flaw_id) as last_exposed
    from (from carrier_steps union all from product_steps)
    join fixed_flaws using (flaw_id)
)
select name, line, engine, vuln, fixed_upstream,
    arg_min(release, step) filter (is_clear and step > last_exposed) as release,
    min(began) filter (is_clear and step > last_exposed) as adopted,
    adopted - fixed_upstream as days_to_adopt, adopted is null as open, kind, class, place
from steps
where last_exposed is not null
group by kind, name, line, place, engine, vuln, class, fixed_upstream
-- A line that ended before the fix, or a product that had left the flawed versions by then, had nothing to adopt.
having max(lasted_until) filter (kind = 'carrier' or is_exposed) >= fixed_upstream
    and coalesce(adopted >= fixed_upstream - 14, true)
order by fixed_upstream desc, vuln, days_to_adopt nulls last, name, kind, line, place;

-- One row for each carrier and product. The percentiles leave out what is still open.
create or replace macro adoption_summary_of(adoption_rows) as table
select name, kind, count(adopted) as adopted, count(*) filter (open) as open,
    round(quantile_cont(greatest(days_to_adopt, 0), 0.5) filter (not open), 1) as days_p50,
    round(quantile_cont(greatest(days_to_adopt, 0), 0.95) filter (not open), 1) as days_p95
from query_table(adoption_rows)
group by name, kind
order by days_p50 nulls last, name, kind;

create or replace macro adoption_summary_as_of(as_of, since := null, only_engines := null, only_vulns := null) as table
with chosen as (
    from adoption_as_of(as_of, since := since)
    where coalesce(engine in only_engines::varchar[], true) and coalesce(vuln in only_vulns::varchar[], true)
)
from adoption_summary_of('chosen');
