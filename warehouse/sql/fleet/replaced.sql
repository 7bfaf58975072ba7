-- Stores `pairs`: how many hosts of each batch in `turnover` were replaced or have replaced others, and their heirs.
create or replace temp table paired as
select unnest(stays) as stay, went_at is not null as has_gone, place <= paired as is_paired, heirs
from turnover join pairs using (number);

update raw.stays set is_spare = false where rowid in (select stay from paired where is_paired and not has_gone);

-- Hosts that have heirs but no pair stay missing: their clock goes on with the heirs, and nothing is closed.
update raw.stays
set ending = if(is_paired and ending = 'missing', 'replaced', ending), heirs = paired.heirs,
    followed_on = if(is_paired or followed_on is null, getvariable('imported_at')::date, followed_on)
from paired
where stays.rowid = stay and has_gone and (is_paired or paired.heirs is not null);
