-- Merges the hosts in `arriving` into the inventory that `this_import` names.
-- `version_keys` tells which spellings are one version.

-- An earlier import may have run under a clock that was ahead.
update raw.inventory_changes as changes
set recorded_at = least(recorded_at, imported_at), since = if(since > imported_at::date + 1, null, since)
from this_import
where changes.inventory = this_import.inventory and recorded_at > imported_at + interval 1 day;

update raw.inventory_moves as moves
set moved_on = imported_at::date
from this_import
where moves.inventory = this_import.inventory and moved_on > imported_at::date;

-- Hosts that left long ago can far outnumber these.
create or replace temp table concerned as
select name, engine from raw.inventory_changes semi join this_import using (inventory)
group by name, engine
having arg_max(version is not null, position)
union select name, engine from arriving;

create or replace temp table latest as
select name, engine, position, version, since, distro, seen_with, observed_at, owner, pool, pool_key,
    max(since) over (partition by name, engine) as last_stated_since,
    min(recorded_at) over (partition by name, engine)::date as first_recorded_on
from raw.inventory_changes
join raw.inventory_hosts using (inventory, name, engine)
semi join this_import using (inventory)
semi join concerned using (name, engine)
qualify position = max(position) over (partition by name, engine);

create or replace temp table compared as
select inventory, imported_at, seen_at, name, engine, arriving.version, purl, subject_purl,
    coalesce(arriving.owner, latest.owner) as owner, coalesce(arriving.pool, latest.pool) as pool,
    latest.position as latest_position, latest.since as held_since,
    if(since_is_creation, null, arriving.since) as stated_since,
    case
        when arriving.version is null then 'removed'
        when latest.version is null then 'added'
        when arriving_key.key <> latest_key.key or arriving.seen_with <> latest.seen_with then 'changed'
        else 'unchanged'
    end as outcome,
    -- A new version may have come with a new release of the distro.
    coalesce(arriving.distro, if(outcome = 'unchanged', latest.distro, null)) as distro,
    coalesce(arriving.seen_with, if(outcome = 'unchanged', latest.seen_with, null)) as seen_with,
    case
        when latest.position is null then arriving.since
        -- A host that was created before it was last seen has changed in place, on a day that it does not tell.
        when since_is_creation then if(outcome <> 'unchanged' and arriving.since > observed_at::date, arriving.since, null)
        -- A date left over from an earlier version would erase that version's exposure.
        when outcome <> 'changed' or coalesce(arriving.since > last_stated_since, true) then arriving.since
    end as since
from arriving
full join latest using (name, engine)
left join version_keys as arriving_key on arriving_key.spelling = arriving.version
left join version_keys as latest_key on latest_key.spelling = latest.version
cross join this_import
where arriving.version is not null or (removes_absent and latest.version is not null);

-- A new `since` corrects the date of an unchanged version, unless it is no later than an earlier version's date.
update raw.inventory_changes as changes
set distro = compared.distro, seen_with = compared.seen_with, purl = compared.purl, subject_purl = compared.subject_purl,
    since = if(compared.since > coalesce(earlier.since, date '0001-01-01'), compared.since, changes.since)
from compared
left join (
    select inventory, name, engine, position + 1 as latest_position,
        max(since) over (partition by inventory, name, engine order by position) as since
    from raw.inventory_changes
) as earlier using (inventory, name, engine, latest_position)
where outcome = 'unchanged'
    and changes.inventory = compared.inventory and changes.name = compared.name
    and changes.engine = compared.engine and changes.position = compared.latest_position;

insert into raw.inventory_changes by name
select inventory, name, engine, coalesce(latest_position + 1, 0) as position, version, distro, seen_with, since,
    purl, subject_purl, imported_at as recorded_at
from compared
where outcome <> 'unchanged';

-- The key of each owner's pool, for the hosts that name no pool.
create or replace temp table owners_pools as
with before as (
    select owner, min(pool_key) as pool_key from latest where version is not null and pool is null group by owner
),
after as (
    select owner from compared where version is not null and pool is null
    union
    select owner from latest anti join compared using (name, engine) where version is not null and pool is null
),
gone as (from before anti join after on after.owner is not distinct from before.owner),
come as (from after anti join before on after.owner is not distinct from before.owner)
select owner, pool_key from before
union all
select owner,
    case
        -- One owner left as one came, so the pool has changed hands, even if every host is new.
        when (select count(*) from gone) = 1 and (select count(*) from come) = 1 then (select min(pool_key) from gone)
        when own_key in (select pool_key from before) then own_key || '/' || imported_at::date
        else own_key
    end
from (select owner, 'owner/' || coalesce(owner, '') as own_key from come), this_import;

create or replace temp table placed as
select compared.*, coalesce('pool/' || pool, pool_key) as pool_key
from compared left join owners_pools on owners_pools.owner is not distinct from compared.owner;

insert into raw.inventory_moves by name
select inventory, name, engine, imported_at::date as moved_on, latest.owner, latest.pool, latest.pool_key
from placed
join latest using (name, engine)
where (placed.owner, placed.pool_key) is distinct from (latest.owner, latest.pool_key) and outcome <> 'removed'
    -- What is changed on a host's first day is a correction.
    and first_recorded_on < imported_at::date
    -- Of several moves on one day, the first says where the host was before that day.
    and (inventory, name, engine, imported_at::date)
        not in (select (inventory, name, engine, moved_on) from raw.inventory_moves);

update raw.inventory_hosts as hosts
set owner = placed.owner, pool = placed.pool, observed_at = seen_at,
    pool_key = if(outcome = 'removed', hosts.pool_key, placed.pool_key)
from placed
where hosts.inventory = placed.inventory and hosts.name = placed.name and hosts.engine = placed.engine;

insert into raw.inventory_hosts by name
select inventory, name, engine, owner, pool, pool_key, seen_at as observed_at
from placed
where latest_position is null;
