-- What the clouds' node images hold. One row is the images of a release that hold the same.
create table raw.node_images (
    source varchar not null, position integer,
    release varchar, released_on date, variants varchar[], kubelets varchar[], distro varchar, os_build varchar,
    kernel varchar, builds varchar[], is_withdrawn boolean, problem varchar, digest varchar
);
