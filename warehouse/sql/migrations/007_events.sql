-- What happened once and has not been alerted yet. Unlike an incident, it has no end.
create table raw.events (kind varchar not null, summary varchar not null, product varchar);
