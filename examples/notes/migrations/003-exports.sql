create table exports (id serial primary key, state text not null default 'queued');
