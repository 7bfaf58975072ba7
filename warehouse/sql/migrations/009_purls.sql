-- Of a version that came from an SBOM: its package URL, and that of what the SBOM describes.
alter table raw.inventory_changes add column purl varchar;
alter table raw.inventory_changes add column subject_purl varchar;
