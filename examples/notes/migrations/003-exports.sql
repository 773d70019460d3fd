create table exports (
  id serial primary key,
  state text not null default 'queued',
  webhook text,
  created_at timestamptz not null default now()
);
