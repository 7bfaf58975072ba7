-- Earlier releases recorded alerts as delivered to these services, which had opened nothing. An open incident that no
-- longer lists the channel is sent to it by the next run.
update raw.incidents
set channels = [channel for channel in channels if channel not in unheard]
from (
    select incidents.rowid as number, list(channel) as unheard
    from raw.incidents
    join raw.alerts on alerts.incident in incidents.names
    join raw.deliveries using (position)
    where regexp_matches(channel, '^(jira|opsgenie|splunk)-') and delivered_at is not null
    group by number
)
where incidents.rowid = number;
