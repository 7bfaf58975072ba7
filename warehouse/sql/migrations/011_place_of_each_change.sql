-- A change with no place is of a pin that had only one: the file in which it was last found.
update raw.pin_changes
set place = coalesce(last_path, '')
from (select source as read_by, arg_max(path, position) as last_path from raw.pin_changes group by source)
where read_by = source and place is null;
