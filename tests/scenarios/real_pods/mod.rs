//! The operator's image, installed by the chart, with real app pods. `tests/node/README.md` says how to run these.

mod apps;
mod calls;
mod company;
mod connections;
mod failures;
mod frameworks;
mod killable;
mod load;
mod operations;
mod proof;
mod release;
mod restarts;
mod rotation;
mod shop;
mod site;
mod starters;
mod switch;
mod tls;
mod traefik;
mod traffic;
mod transcript;
mod tutorial;
