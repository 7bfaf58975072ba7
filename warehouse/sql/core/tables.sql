-- What the rules derive from the raw schema and the settings. Every rebuild starts from nothing.
drop schema if exists core cascade;
create schema core;

create table core.build (code varchar, settings varchar, settings_path varchar);

create table core.thresholds (current_days integer, frozen_days integer, window_months integer);

create table core.expected_sources (
    source varchar, kind varchar, engine varchar, product varchar, has_advisories boolean, is_essential boolean,
    carrier varchar, is_idle boolean, inventory varchar, stale_after_days integer
);

-- Those of the settings. Each has an SLA policy of its name.
create table core.inventories (inventory varchar, default_owner varchar);

create table core.engines (
    engine varchar, engine_class varchar, repo varchar, names varchar[], is_synced boolean, lineage varchar
);

-- One row for each flaw and engine. Only the state 'active' counts.
create table core.flaws (
    flaw_id integer, vuln varchar, identity varchar, engine varchar, state varchar, attribution varchar,
    ids varchar[], title varchar, url varchar,
    class varchar, qualifier varchar, needs_review boolean, reasons varchar[],
    severity varchar, score double, disclosed date,
    -- `disclosed`, or a stand-in where no record has a credible date.
    known_from date,
    exploited_on date, epss double, affected_versions varchar, disagreements varchar[], preconditions varchar[],
    workarounds varchar[]
);

create table core.flaw_records (
    flaw_id integer, database varchar, id varchar, url varchar, published date, is_withdrawn boolean,
    from_snapshot boolean, ratings varchar[], claims varchar[]
);

create table core.reviews (
    vuln varchar, identity varchar, engine varchar, topic varchar, reason varchar,
    may_hide_exposure boolean, url varchar, known_from date
);

-- Tags, and named fixes whose tag has not been seen. `rank` orders an engine's versions.
create table core.releases (
    engine varchar, rank integer, version varchar, is_stable boolean, tag varchar, commit varchar,
    released_on date, available_on date
);

create table core.release_verdicts (flaw_id integer, rank integer, is_clear boolean, has_fix boolean);

create table core.fixes (
    flaw_id integer, rank integer, version varchar, is_whole boolean, released_on date, committed_on date
);

-- One row for each distinct value that is pinned, however many pins have it. A file's several versions are one.
create table core.builds (
    build_id integer, engine varchar, label varchar, version varchar, version_key varchar, rank integer,
    released_on date, note varchar, why_unplaced varchar, carrier_version varchar, engine_version varchar,
    carrier_released_on date
);

-- One row for each day on which the upgrade that is advised for a pinned version changes.
create table core.upgrades (engine varchar, from_rank integer, advised_from date, rank integer, version varchar);

-- `label` and `from_rank` are those of the version that the verdict is on. Before `holds_from`, it is unknown.
create table core.verdicts (
    build_id integer, flaw_id integer, verdict varchar, reason varchar, label varchar, engine varchar,
    from_rank integer, holds_from date, fix_available_on date, distro_upgrade varchar,
    carrier varchar, carrier_version varchar, engine_version varchar,
    -- The advice is null where the build is no known release of a carrier.
    carrier_fix_on date, carrier_advice struct(advised_from date, release varchar)[]
);

create table core.carriers (
    carrier varchar, certainty varchar, engines varchar[], names varchar[], has_releases boolean, history varchar
);

-- One row for each stable release of a carrier. The lists are of flaws; a flaw in neither has no verdict.
create table core.carrier_releases (
    carrier varchar, rank integer, release varchar, line varchar, released date,
    ships struct(engine varchar, engine_version varchar)[], clear_of integer[], exposed_to integer[]
);

create table core.products (
    product varchar, engine varchar, kind varchar, source varchar, own_numbering boolean,
    owner varchar, alert boolean, repo varchar, product_note varchar,
    -- The carrier that the pin names, or else the one that its `via` leads through.
    carrier varchar, names_carrier boolean,
    -- What a discovered pin names. A row with `unseen` stands for the pins that discovery may have missed.
    subject varchar, unseen varchar
);

create table core.layers (product varchar, outer_product varchar, owner varchar, alert boolean);

-- One row for each flaw and policy, and a second for a known exploited flaw. The policy '' is the general one.
create table core.sla_limits (policy varchar, flaw_id integer, days integer, counts_from date, warn_days integer);

create table core.acceptances (product varchar, vuln varchar, reason varchar, until date);

create table core.measurements (
    product varchar, engine varchar, axis varchar, value varchar, measured_on date, source varchar,
    engine_version varchar, version_key varchar, imported_at timestamp
);
