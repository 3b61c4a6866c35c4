include!("../../rpath.rs");

fn main() {
    find_duckdb_beside_programs();
}
