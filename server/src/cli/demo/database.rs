//! The demo's database, which git ignores.

use std::io;
use std::path::Path;

use rusqlite::Connection;

pub const PATH: &str = "shop.db";
pub const ORDERS: u32 = 3;

pub fn fill(project: &Path) -> io::Result<()> {
    run(project, "CREATE TABLE orders (item); INSERT INTO orders VALUES ('tea'), ('jam'), ('oats')")
}

pub fn reset(project: &Path) -> io::Result<()> {
    run(project, "DROP TABLE orders; VACUUM; CREATE TABLE orders (item)")
}

pub fn count_orders(project: &Path) -> io::Result<u32> {
    let count = |it: Connection| it.query_row("SELECT count(*) FROM orders", [], |row| row.get(0));
    Connection::open(project.join(PATH)).and_then(count).map_err(io::Error::other)
}

fn run(project: &Path, sql: &str) -> io::Result<()> {
    let opened = Connection::open(project.join(PATH));
    opened.and_then(|database| database.execute_batch(sql)).map_err(io::Error::other)
}
