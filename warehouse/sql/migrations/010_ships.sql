-- More of the build that a carrier's release ships: its distro, and what its vendor patches and has fixed.
alter table raw.shipments add column distro varchar;
alter table raw.shipments add column is_patched boolean default false;
alter table raw.shipments add column fixes varchar[] default [];

-- What a host shows of the components inside its carrier, as in `containerd=1.7.27`.
alter table raw.inventory_changes add column seen_with varchar;
