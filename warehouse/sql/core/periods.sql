-- Stores what the fold has put in `folded`, with dates for its numbers of days.
create or replace temp macro day_of(number) as date '1970-01-01' + number;

-- One row for each flaw, owner's part of a track, and run of days in one state. `models/history/facts.py` has the columns.
create table core.periods as
select * replace (
    day_of(starts_on) as starts_on, day_of(ends_on) as ends_on, day_of(seen_on) as seen_on, day_of(due) as due
), starts_with(track, 'pin/') = false as is_inventory, nullif(subject, holder) as inherited_from
from folded;

drop table folded;

create or replace temp table happened as
with lives as (
    select *, count(*) filter (starts_on = ends_on) over (
        partition by subject, track, holder, owner, flaw_id order by starts_on
        rows between current row and unbounded following
    ) = 0 as is_still_open
    from core.periods
)
select lives.* exclude (changes), identity, unnest(changes) as change
from lives join (select flaw_id, identity from core.flaws) using (flaw_id);

-- An opening or a breach counts as found by the first rebuild that had it, or on its own day if that was foreseen.
create or replace temp macro first_found() as table
select happened.*, (
    select min(found_on) from raw.findings
    where findings.subject = happened.subject and findings.track = happened.track
        and findings.owner is not distinct from happened.owner
        and findings.identity = happened.identity and findings.change = happened.change
        and found_on between starts_on and greatest(starts_on, getvariable('built_on'))
) as found_on
from happened;

insert into raw.findings by name
select distinct subject, track, owner, identity, change,
    if(exists (from raw.notes where name = 'has_undated_findings'), starts_on, greatest(starts_on, getvariable('built_on')))
        as found_on
from first_found() as listed
where listed.found_on is null and is_still_open and change in ('opened', 'breached');

delete from raw.notes where name = 'has_undated_findings';

-- One row for each thing that happened to an exposure.
create table core.changes as
select * exclude (identity, is_still_open, found_on), coalesce(found_on, starts_on) as found_on from first_found();

drop table happened;
