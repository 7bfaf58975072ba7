-- One row for each stay: the days on which one host ran one version of one component, under one owner and pool.
create table raw.stays (
    inventory varchar not null, name varchar not null, component varchar not null,
    -- The order of this host's stays, and the position of the one with which this version began.
    position integer not null, began_with integer not null,
    version varchar not null, distro varchar, seen_with varchar, purl varchar, subject_purl varchar,
    owner varchar, pool varchar, pool_key varchar not null,
    -- The kind of file that last told it; and whether a list of nodes has named the host.
    listed_by varchar not null, is_node boolean not null,
    -- When the version arrived, if that is known, and the earliest day that pinlag's own sightings allow.
    changed_at timestamp, not_before date,
    -- The import that first showed this version, and when it was last seen.
    listed_at timestamp not null, observed_at timestamp not null,
    -- A new host that has not yet taken the place of one that left.
    is_spare boolean not null default false,
    starts_on date not null, ends_on date, ended_at timestamp,
    -- 'changed': the next stay follows. 'replaced' by other hosts. 'missing' from a listing. 'removed' by the user.
    -- 'lapsed': it was missing, and no longer expected back, when the user removed its pool.
    ending varchar,
    -- Of a host that went: the last day on which it is expected back, and the day on which it or its heirs came.
    awaited_until date, followed_on date,
    -- The other pools and owners that have taken over its pool's clocks.
    heirs struct(inventory varchar, pool_key varchar, owner varchar)[]
);

-- A host that left before this migration counts as replaced, so that past compliance stays as it was reported.
insert into raw.stays by name
with dated as (
    select *, coalesce(since, case when position > 0 then recorded_at end)::timestamp as changed_at,
        coalesce(if(since = recorded_at::date + 1, since - 1, changed_at::date), date '1970-01-01') as stated_day
    from raw.inventory_changes
),
begun as (
    select *, max(stated_day) over of_host as first_day, first_value(since) over of_host as first_since
    from dated
    window of_host as (partition by inventory, name, engine order by position)
),
versions as (
    select * exclude (position), position as version_number, lead(first_day) over of_host as last_day,
        lead(version is null) over of_host as is_last, lead(recorded_at) over of_host as next_recorded_at,
        greatest(lag(recorded_at) over of_host, lag(first_day + 1) over of_host)::date as not_before
    from begun
    window of_host as (partition by inventory, name, engine order by position)
),
homes as (
    select *, lag(left_on) over (partition by inventory, name, engine order by left_on nulls last) as joined_on
    from (
        select * rename (moved_on as left_on) from raw.inventory_moves
        union all by name
        select * exclude (observed_at) from raw.inventory_hosts
    )
),
numbered as (
    select *, greatest(first_day, joined_on) as starts_on, least(last_day, left_on) as ends_on,
        row_number() over (partition by inventory, name, engine order by version_number, joined_on nulls first) - 1
            as position
    from versions join homes using (inventory, name, engine)
    where version is not null and coalesce(first_day < left_on, true)
        and coalesce(last_day > joined_on or first_day = joined_on, true)
)
select inventory, name, engine as component, position,
    min(position) over (partition by inventory, name, engine, version_number) as began_with,
    version, distro, seen_with, purl, subject_purl, owner, pool, pool_key,
    case
        when coalesce(purl, subject_purl) is not null then 'sbom'
        when engine = 'kubernetes' then 'nodes'
        when engine in ('k3s', 'rke2', 'k0s', 'talos', 'bottlerocket') and first_since is not null then 'nodes'
        else 'software'
    end as listed_by,
    bool_or(listed_by = 'nodes') over (partition by inventory, name) as is_node,
    changed_at, not_before, recorded_at as listed_at, observed_at, starts_on, ends_on,
    if(ends_on = last_day, next_recorded_at, ends_on::timestamp) as ended_at,
    case when is_last and ends_on = last_day then 'replaced' when ends_on is not null then 'changed' end as ending,
    if(ending = 'changed', ends_on, null) as followed_on
from numbered
join (select inventory, name, engine, observed_at from raw.inventory_hosts) using (inventory, name, engine);

-- Hosts that left a pool which stayed exposed under other owners closed nothing: the exposure passed to those.
update raw.stays
set heirs = handovers.heirs, followed_on = handovers.ends_on
from (
    select gone.inventory, gone.pool_key, gone.owner, gone.ends_on,
        list(distinct {inventory: kept.inventory, pool_key: kept.pool_key, owner: kept.owner}) as heirs
    from (select distinct inventory, pool_key, owner, ends_on from raw.stays where ending = 'replaced') as gone
    join (select distinct inventory, pool_key, owner, starts_on, ends_on from raw.stays) as kept
        using (inventory, pool_key)
    where kept.starts_on <= gone.ends_on and coalesce(kept.ends_on > gone.ends_on, true)
        and kept.owner is distinct from gone.owner
    group by all
) as handovers
where ending = 'replaced' and stays.inventory = handovers.inventory and stays.pool_key = handovers.pool_key
    and stays.owner is not distinct from handovers.owner and stays.ends_on = handovers.ends_on;

drop table raw.inventory_hosts;
drop table raw.inventory_changes;
drop table raw.inventory_moves;

-- The day on which pinlag found that an exposure had opened or breached. That may be long after it did.
create table raw.findings (
    subject varchar not null, track varchar not null, owner varchar, identity varchar not null,
    change varchar not null, found_on date not null
);

-- What this home has already listed under `changes` keeps its day.
insert into raw.notes select 'has_undated_findings', '' where exists (from raw.flaw_identities);

-- The first release kept an incident for each version of an inventory. Each pool that one was about takes over its
-- level, its name and its pages.
create temp table by_version as
select rowid as number, *, details ->> 'product' as inventory, details ->> 'engine' as engine,
    split_part(incident, ':', 1) as topic, regexp_extract(incident, '^\w+:inventory/[^/]*/(.*?):[^:]*(:[^:]*)?$', 1) as build
from raw.incidents
where regexp_matches(incident, '^\w+:inventory/');

create temp table by_pool as
select distinct number, stays.owner, pool_key,
    concat_ws(':', topic, 'hosts/' || inventory || '/' || pool_key, engine, details ->> 'identity',
        if(topic = 'pin_unknown', build, null)) as pool_incident
from by_version
join raw.stays using (inventory)
where ends_on is null and component = engine and ltrim(version, 'v') = ltrim(build, 'v');

delete from raw.incidents where rowid in (select number from by_pool);

insert into raw.incidents by name
select pool_incident as incident, arg_max(kind, level) as kind, max(level) as level,
    json_merge_patch(arg_max(details, level), json_object('owner', owner, 'pool_key', pool_key)) as details,
    flatten(list(names order by level desc, incident)) as names, list_distinct(flatten(list(channels))) as channels,
    flatten(list(pages)) as pages
from by_version join by_pool using (number)
group by pool_incident, owner, pool_key;

drop table by_version;
drop table by_pool;
