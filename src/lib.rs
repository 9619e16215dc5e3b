mod api;
#[cfg(test)]
mod generated;
