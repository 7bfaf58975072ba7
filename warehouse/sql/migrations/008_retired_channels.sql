-- Set while an alert waits for a channel that the settings no longer name.
alter table raw.deliveries add column is_retired boolean default false;
