-- An incident has one row for each owner. It records the names that receivers know it by, the channels that are owed
-- its resolution, and the pagers' keys that are open for it.
alter table raw.incidents add column names varchar[];
alter table raw.incidents add column channels varchar[];
alter table raw.incidents add column pages struct(channel varchar, key varchar)[];

-- A channel other than a webhook gets an alert once for each of its actions.
alter table raw.deliveries add column action varchar;
alter table raw.deliveries add column page varchar;

-- Until now every channel got every alert, and a pager's key followed from the incident.
update raw.incidents
set names = [incident], channels = known,
    pages = [
        {channel: name, key: 'pinlag-' || sha256(incident)[:24]} for name in known if starts_with(name, 'pagerduty-')
    ]
from (select coalesce(list(channel order by channel), []) as known from raw.channels where channel <> '');

update raw.deliveries
set page = 'pinlag-' || sha256(incident)[:24]
from raw.alerts
where alerts.position = deliveries.position and starts_with(channel, 'pagerduty-');
