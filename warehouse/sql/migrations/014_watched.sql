-- The day on which pinlag began to watch each engine's flaws and each carrier's releases. 1970 stands for always.
create table raw.watched (role varchar not null, component varchar not null, since date not null);

insert into raw.watched
select 'engine', engine, date '1970-01-01' from raw.attributions
union
select if(starts_with(source, 'carriers:'), 'carrier', 'engine'), split_part(source, ':', 2), date '1970-01-01'
from raw.sources
where split_part(source, ':', 1) in ('carriers', 'tags', 'nvd');
