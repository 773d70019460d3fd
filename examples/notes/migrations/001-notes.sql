create table notes (id serial primary key, title text not null check (title <> ''));
