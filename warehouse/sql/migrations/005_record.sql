-- The owners, limits, acceptances and watched products, as JSON: one row for each time that they changed.
create table raw.terms (position integer not null, seen_on date not null, terms varchar not null);

-- A pool keeps its key when its owner changes.
alter table raw.inventory_hosts add column pool_key varchar;

-- The owner and pool that a host had before `moved_on`.
create table raw.inventory_moves (
    inventory varchar not null, name varchar not null, engine varchar not null, moved_on date not null,
    owner varchar, pool varchar, pool_key varchar
);

update raw.inventory_hosts set pool_key = coalesce('pool/' || pool, 'owner/' || coalesce(owner, ''));
