-- One of each kind of object that pg_dump writes.
create schema "Odd ""one";
create schema tools;
comment on schema tools is 'for; tools';
create extension citext;
create extension hstore schema tools;
create extension "uuid-ossp" schema pg_catalog;
create extension postgres_fdw;
create collation bytewise (locale = 'C');
create conversion latin for 'LATIN1' to 'UTF8' from iso8859_1_to_utf8;
create type mood as enum ('ok', 'a;b');
create type pair as (a int, b mood);
create type span as range (subtype = float8);
create domain positive as int check (value > 0);
create type label;
create function label_in(cstring) returns label language internal immutable strict as 'textin';
create function label_out(label) returns cstring language internal immutable strict as 'textout';
create type label (input = label_in, output = label_out, like = text);
create cast (label as text) without function;
create sequence counter;
create table notes (
  id serial primary key, n int generated always as identity, twice int generated always as (id * 2) stored,
  title citext unique, tags tools.hstore, mood mood default 'ok', size positive, file oid, during span,
  exclude using gist (during with &&)
);
alter domain positive add constraint small check (value < 100) not valid;
create unlogged table "Odd ""one"."a.b" (note int references notes);
create table typed of pair;
create table child (extra int) inherits ("Odd ""one"."a.b");
create table events (day int primary key) partition by range (day);
create table tools.early partition of events for values from (0) to (10);
create statistics linked on id, n from notes;
create view grouped as select id, title from notes group by id;
create materialized view cached as select * from grouped;
create rule quiet as on delete to typed do instead (select 1; select 2);
alter table notes enable row level security;
create policy mine on notes using (id > 0);
create function "cost$"(a text default '$', "end" int default 1) returns int
  begin atomic select 1; select case when a = '; end' then 2 end; end;
create function quoted(a text default 'begin atomic') returns text return a;
create function "begin atomic"() returns int return case when true then 1 end;
create procedure nothing() begin atomic end;
create procedure add_event(int) begin atomic insert into events values ($1); delete from events where day < 0; end;
create function touch() returns trigger language plpgsql as $$ begin return new; end $$;
create trigger touched before update on notes for each row execute function touch();
create constraint trigger checked after insert on events deferrable for each row execute function touch();
create function rank_of(mood) returns int language sql immutable as 'select 1';
create cast (mood as int) with function rank_of;
create function day_of(int) returns date language sql as 'select null::date';
create cast (int as date) with function day_of;
create aggregate tally(*) (sfunc = int8inc, stype = int8, initcond = 0);
create aggregate middle(float8 order by anyelement) (
  sfunc = ordered_set_transition, stype = internal, finalfunc = percentile_disc_final, finalfunc_extra
);
create operator === (leftarg = int, rightarg = int, function = int4eq);
create operator !!! (rightarg = mood, function = rank_of);
create operator class same for type int using hash as operator 1 ===, function 1 hashint4(int);
create text search parser words (start = prsd_start, gettoken = prsd_nexttoken, end = prsd_end, lextypes = prsd_lextype);
create text search template plain (lexize = dsimple_lexize);
create text search dictionary terms (template = simple);
create text search configuration search (copy = english);
create access method pile type table handler heap_tableam_handler;
create table piled (v int) using pile;
create function run_script() returns language_handler language c as '$libdir/plpgsql', 'plpgsql_call_handler';
create trusted language script handler run_script;
create function scripted() returns int language script as 'begin return 1; end';
create transform for int language script (from sql with function prsd_lextype(internal));
create foreign data wrapper nowhere;
create server far foreign data wrapper nowhere;
create server near foreign data wrapper postgres_fdw;
create user mapping for public server far;
create user mapping for postgres server near;
create foreign table distant (v int default 1) server far;
create publication everything for all tables;
create publication "Some" for table notes, events;
create publication by_schema for tables in schema tools;
alter default privileges in schema tools grant select on tables to public;
insert into notes (title, tags, file) values ('Hello', 'a=>1', lo_from_bytea(70001, 'large; text'));
comment on large object 70001 is 'a file';
insert into events values (1);
refresh materialized view cached;
create function forbid_drops() returns event_trigger language plpgsql as
  $$ begin if tg_tag like 'DROP%' then raise 'nothing may be dropped'; end if; end $$;
create event trigger guarded on ddl_command_start execute function forbid_drops();
