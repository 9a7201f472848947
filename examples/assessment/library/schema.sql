create table books (id integer primary key, title text);
create table loans (id integer primary key, book_id integer, member text, due text);
