create table tags (note integer references notes on delete cascade, name text, primary key (note, name));
